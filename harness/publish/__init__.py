"""Reports and boards as files: writing, signing, reading and verifying them."""
