"""From a parameter sweep to a report, and from there to the archive that a student hands in."""
