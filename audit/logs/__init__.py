"""What an evaluation log shows against itself."""
