"""What plugins are, how they are found, and how a suite configures them."""
