"""From hand-ins to a gradebook. Other packages use only the names that this file offers.

rubric                   what is run, in which argument form, and whether the output is right
grader, grade            one hand-in's result, after our own has passed as a control
session                  a whole class, with the results that earlier runs saved
gradebook                the table, the CSV, the feedback and Gradescope's results.json
gradescope/              the scripts of an autograder, which commands/autograder.py packs
"""

from .grade import Grade, Mark
from .single import grade_one

__all__ = ["Grade", "Mark", "grade_one"]
