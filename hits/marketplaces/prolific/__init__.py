"""A batch as a Prolific study: the account, publishing, and reading its submissions."""
