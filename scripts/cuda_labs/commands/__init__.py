"""One module for each command. It has

a docstring                 its --help; the first line is its entry in the list of commands
add_arguments(parser)       fills an argparse parser
run(arguments) -> int       returns the exit status, or raises Failure or UsageError
spell_out(words) -> words   optional: rewrites the command line before it is parsed
FAILURE_STATUS              optional: the exit status of a Failure, if it is not 1
"""
