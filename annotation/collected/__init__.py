"""Answers that were collected elsewhere, stored as a study with or without its dialogs."""
