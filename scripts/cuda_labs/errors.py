"""What a command raises, for main.py to turn into one message and an exit status."""

import sys


class Failure(Exception):
    """The run failed, for a reason that the message gives to the user."""


class UsageError(Failure):
    """The command line is wrong: exit status 2, with the usage."""


def note(message: str) -> None:
    """Notes and progress go to stderr, which leaves stdout to the result."""
    print(message, file=sys.stderr, flush=True)
