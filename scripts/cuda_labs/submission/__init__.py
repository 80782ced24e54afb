"""The archive that a student hands in."""
