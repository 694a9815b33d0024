"""DATE: dialogue act tagging for evaluation, of what a system says.

Hastie, Prasad and Walker (2002), "Automatic evaluation: using a DATE dialogue act tagger for
user satisfaction and task completion prediction", LREC.
"""
