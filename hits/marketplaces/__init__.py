"""Keeping batches and the marketplaces that hold them in step."""
