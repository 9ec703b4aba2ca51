"""The errors that commands report without a traceback."""

import os
import sys
from collections.abc import Callable

PREFIX = "biaslearn: error: "


class InputError(ValueError):
    """Something that the user gave cannot be used; the message names the file, place and cause."""


class DamagedFileError(InputError):
    """A stored file was cut short or altered."""


class MethodFailedError(InputError):
    """A method cannot train on a table, or predict it. A comparison goes on without that method."""


class FarValueWarning(UserWarning):
    """An estimator was given a value far from the rest of its column, such as a code of 999.

    >>> import warnings
    >>> with warnings.catch_warnings(action="ignore", category=FarValueWarning):
    ...     pass  # Fit here, if the value is real.
    """


def say(text: str) -> None:
    """Tell the user something, on standard error."""
    print(f"biaslearn: {text}", file=sys.stderr, flush=True)


def exit_status(action: Callable[[], int | None]) -> int:
    """Do a command's work, and turn what is not our own fault into a message and a status."""
    try:
        return action() or 0
    except InputError as error:
        message = str(error)
    except BrokenPipeError:
        # The reader left, as `head` does; Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except KeyboardInterrupt:
        say("interrupted; the same command carries on")
        return 130
    print(f"{PREFIX}{message}", file=sys.stderr)
    return 2
