"""Erasing one person's data, and deleting corpora, studies, batches, models and projects.

`erasing` and `deleting` say what would go, and start the jobs in `forgetting` and `purging`.
"""
