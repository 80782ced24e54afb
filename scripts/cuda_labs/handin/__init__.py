"""Anyone's code, from its archive to a run: for graders and students alike.

archives, submissions     unpack it
handin, sources, constants    its files, and what they define
discover/                 guesses a way to build and run it, and tries the guess
recipe                    that way, as recipe.txt and help.txt give it
building, makefiles       builds a fresh copy by the recipe
program, cases, recorded  run it: once; on a case with expected outputs; under the checker and the recorder
machine                   the device, the compilers and the confinement for all that
solution, serial          where right outputs come from
"""
