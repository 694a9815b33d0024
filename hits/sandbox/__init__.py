"""A play-money marketplace that speaks Mechanical Turk's requester API and has a worker site."""
