"""The judge of a scan of matrices.

judge           the sizes at which it is judged
discover        guesses how the program gets N, B, G and S
phases          the rubric: tries each phase of one run on the grader's matrices
wrong_matrices  says what a wrong phase leaves instead
matrices        those matrices, and their scan
"""
