"""A student's own folder, and the review of the code in it."""
