"""From hand-ins to a gradebook. Other packages use only the names that this file offers.

classes, exports   who handed in what
rubric, helps      what is run, for all and for one student
grader, judges/    the judge that an assignment asks for
grade, names       one hand-in's result, and the notes on its files' names
single, session    one hand-in for its author; a class, with the results that earlier runs saved
gradebook, sheets  the table, the feedback and results.json; the CSV files
gradescope/        the scripts of an autograder, which commands/autograder.py packs
"""

from .grade import Grade, Mark
from .single import grade_one

__all__ = ["Grade", "Mark", "grade_one"]
