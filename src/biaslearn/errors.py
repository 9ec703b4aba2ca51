"""The errors that commands report without a traceback."""

import os
import sys
from collections.abc import Callable

PREFIX = "biaslearn: error: "


class InputError(ValueError):
    """Something that the user gave cannot be used; the message names the file, place and cause.

    >>> from biaslearn import load_model
    >>> try:
    ...     load_model("nowhere")
    ... except InputError as error:
    ...     print(error)
    nowhere: no such model; give the folder that compare's --out named
    """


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


class JobFailedError(RuntimeError):
    """One of a study's jobs crashed or was killed, through no fault of the input."""


def cause_of(error: InputError | OSError) -> str:
    """The message for an error that the user can mend."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)


def say(text: str) -> None:
    """Tell the user something, on standard error."""
    print(f"biaslearn: {text}", file=sys.stderr, flush=True)


def exit_status(action: Callable[[], int | None]) -> int:
    """Do a command's work, and turn an expected error into a message and a status."""
    try:
        return action() or 0
    except BrokenPipeError:
        # The reader left, as `head` does; Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (InputError, OSError) as error:
        print(f"{PREFIX}{cause_of(error)}", file=sys.stderr)
        return 2
    except JobFailedError as error:
        say(str(error))
        return 1
    except KeyboardInterrupt:
        say("interrupted; the same command carries on")
        return 130
