"""Trials of what the site survives: `python -m benchmarks.faults kills|busy|fuzz`."""
