"""Charts as SVG text. Shape, fill and words carry every distinction, and colour only repeats it."""
