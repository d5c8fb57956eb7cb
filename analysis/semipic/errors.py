"""The errors that end a command, with the exit statuses of the semipic program."""


class SemipicError(Exception):
    """A command could not finish."""

    status = 1


class BadInput(SemipicError):
    """The message names the file or key."""

    status = 2


class Unsupported(SemipicError):
    """Valid, but it cannot be done here."""

    status = 3
