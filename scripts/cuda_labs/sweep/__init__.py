"""Measures a program at each launch shape, and keeps the times in sweep.csv."""
