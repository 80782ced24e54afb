"""The tools around the programs. Their command lines are the interface; these modules are internal."""


def load_ipython_extension(shell: object) -> None:
    """What `%load_ext cuda_labs` calls."""
    from .notebook import register

    register(shell)
