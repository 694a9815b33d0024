"""One archive of an embedded site: its database, its files and its secret key."""
