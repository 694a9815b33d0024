"""Every feature, timed through each interface on generated sites of several sizes."""
