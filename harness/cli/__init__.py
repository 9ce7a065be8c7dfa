"""The command line. Heavy imports belong inside the command that needs them."""
