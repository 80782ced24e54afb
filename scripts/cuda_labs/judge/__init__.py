"""The ways to judge a hand-in. "grading" in assignment.json chooses one.

outputs    by the file that it writes; origin then asks whether its kernels computed that
launches   by what its kernels do with the grader's data, under the assignment's own grading/judge.py
claims     by what it says of itself, which earns no points
"""
