"""The errors that commands report without a traceback."""


class InputError(ValueError):
    """Something that the user gave cannot be used; the message names the file, place and cause."""


class DamagedFileError(InputError):
    """A stored file was cut short or altered."""
