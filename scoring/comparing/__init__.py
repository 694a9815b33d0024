"""Comparing a corpus's systems, weeks or other groups by one source of ratings."""
