"""All guessing from source text. A guess is tried, and the one that works becomes a part of the recipe.

build          the command that builds it
command_line   which of the course's command lines it takes, or how it may ask for its sizes
loops          spares a large run the program's own answer on the CPU

An assignment whose launches are judged adds its own guesses in its grading/discover.py.

No guess settles a score. A recipe's parts that are given, as by help.txt, are never guessed.
"""
