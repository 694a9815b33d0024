"""A study's report: one HTML file, with a methods paragraph and its tables as CSV and LaTeX."""
