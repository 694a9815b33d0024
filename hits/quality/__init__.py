"""Whether workers and their work can be trusted."""
