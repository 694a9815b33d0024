"""Numbers that describe a dialog or a turn, computed from what a live system logs. No Django."""
