"""Errors that a user can act on. Their message is one line and names the cause."""


class StillopenError(Exception):
    """Something outside the program stops the work: a full disk, a port in use."""


class BadInputError(StillopenError, ValueError):
    """A URL, file, setting or argument cannot be used as given."""


class StorageError(StillopenError):
    """The database itself is failing, so no work can go on."""


class UnavailableError(StorageError):
    """A temporary failure: the same `Database` works again once the cause has passed.

    A write that raised this was either made whole or not at all.
    """
