"""Loops over raw bytes, with all of the hand-written LLVM. Tests hold them to plain Python."""
