"""Finding, unpacking, building and running anyone's code: for graders and students alike."""
