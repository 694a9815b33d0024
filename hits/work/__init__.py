"""A worker's way through a batch: who they are, their lease, their answers."""
