"""Giving a corpus back with its answers, consensus and predictions."""
