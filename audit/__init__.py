"""Measures and judges. Takes arrays, tables and bytes; knows no user files, Docker or terminal."""
