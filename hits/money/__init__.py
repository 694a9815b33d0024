"""Reviewing work, and paying for it."""
