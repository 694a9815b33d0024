"""This app's part of the HTTP API: each module has a `router`."""
