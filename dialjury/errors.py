"""The one error that pages, commands and jobs show to people as it stands."""


class InputError(Exception):
    """Something a person gave or asked for cannot be used. The message names the cause."""
