"""The largest tables that are read. Each limit is checked before the work that it guards."""

from biaslearn.errors import InputError

LIMITS = {
    "rows": 2_000_000,
    "columns": 10_000,
    "cells": 60_000_000,
    "bytes": 600_000_000,
    "tasks": 10_000,
}


def check_limit(source: str, what: str, count: int) -> None:
    if count > LIMITS[what]:
        unpacked = " when unpacked" if what == "bytes" else ""
        raise InputError(
            f"{source}: has more than {LIMITS[what]:,} {what}{unpacked}, "
            "which is the most that biaslearn reads"
        )


def check_shape(source: str, rows: int, columns: int) -> None:
    check_limit(source, "columns", columns)
    check_limit(source, "rows", rows)
    check_limit(source, "cells", rows * columns)
