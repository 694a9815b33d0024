"""A study's agreement and consensus: read, worked out, kept and laid out."""
