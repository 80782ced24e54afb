"""The judge of the four first kernels.

judge          builds and runs each exercise
discover       the command that builds one
elementwise    exercises 1 to 3
pitched        exercise 4
trying         what those two share
"""
