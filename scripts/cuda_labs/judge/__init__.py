"""Gives one hand-in its grade: right, wrong, or "a person must look". docs/judging.md has the rules.

settings, rubric             "grading" in assignment.json, and what is to be run
table_cases, listed_cases    the cases of a cases.tsv; those of a teacher's own assignment
grader, base                 sets up the assignment's judge; what both judges share
by_output                    judges what a program writes
watch, origin, steps         runs it under the checker, and sees whether its kernels computed that
control                      the solution goes first, and supplies the expected outputs
by_launch, interface         judges what the kernels do, by the assignment's own grading/judge.py
grade, feedback, names       the result, its text, and the remarks on the files' names
clues                        where a wrong result was seen, for `make review`
single                       all that for a student's own code
"""
