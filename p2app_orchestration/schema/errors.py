"""Errors that a user can act on."""


class InputError(Exception):
    """Something that the user supplied cannot be used. The message is shown as it is, without a traceback."""


class TooLittleDataError(InputError):
    """A cutoff has too few training pairs, or only one class, to fit the models."""
