"""What a user's turn sounds like. Decoding a recording needs the extra `audio`."""
