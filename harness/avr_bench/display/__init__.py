"""Results and findings as text: for terminals, Markdown and LaTeX."""
