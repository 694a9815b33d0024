"""Trouble spots: the system prompts at which dialogs go wrong."""
