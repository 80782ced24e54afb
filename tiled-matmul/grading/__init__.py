"""The judge of a tiled matrix product.

judge       the rubric
discover    guesses how the program gets its size
sizes       runs it at the sizes that count
products    finds the products in a run, and tries each on the grader's matrices
jobs        the launches of one product, and what they leave
matrices    the grader's matrices, and what a launch's buffers may mean
"""
