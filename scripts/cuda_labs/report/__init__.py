"""From a sweep and the answers in report.md to the PDF that a course asks for."""
