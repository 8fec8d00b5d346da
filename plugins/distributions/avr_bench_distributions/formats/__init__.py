"""Readers and writers of ballot files. docs/real-elections.md describes each format."""
