"""Models that learn a target from dialogs, and their validation. No Django.

`targets` and `registry` are light enough for a web process. The other modules import
scikit-learn, so pages, models and forms never import them at the top of a file.
"""
