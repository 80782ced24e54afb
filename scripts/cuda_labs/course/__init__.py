"""A class: its download, the grading of all its hand-ins, the gradebook, and Gradescope."""
