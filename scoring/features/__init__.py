"""Numbers that describe a dialog or a turn, computed from what a live system logs. No Django.

Text is split in four ways, for four ends, and stored models depend on each: `cues.words` counts
words, `terms.tokens` gives terms in any script, `recognition.spoken` compares a text with its
transcript, and `date.entities.tokens_of` finds entities and sentences.
"""
