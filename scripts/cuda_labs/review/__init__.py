"""What the grader and the checker say of a student's own code."""
