"""The error that users see without a traceback."""


class CalolabError(Exception):
    """A fault that the user can mend; the message names the cause."""
