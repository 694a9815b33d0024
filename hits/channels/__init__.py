"""The ways to reach workers. Plain values in and out: no models, requests or HTML."""
