"""The work of each single-purpose command."""
