"""One batch of one table. An error is stored as the batch's result, so other tables go on."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from biaslearn.files import Arrays
from biaslearn.studies.suite.plan import cause_of, files_of
from biaslearn.studies.table import train
from biaslearn.studies.table.source import source_of

ERROR = "table_error"
# These come from the machine and not from the table, so the next run must try again.
PASSING_ERRORS = (MemoryError, OSError)


def train_batch(
    settings: Mapping[str, Any], needs: Sequence[Arrays], config: Mapping[str, Any]
) -> Arrays:
    [table] = [table for table in config["tables"] if table["name"] == settings["table"]]
    files = files_of(config, table)
    # A file that changed during the run is no fault of the table either.
    source_of(files, settings["work"]["design"])
    try:
        return train.train_batch(settings["work"], needs, files)
    except PASSING_ERRORS:
        raise
    except Exception as error:
        return {ERROR: np.array(cause_of(error, config))}


def run_scores(settings: Mapping[str, Any], arrays: Arrays) -> dict[str, list[Any]]:
    return {"table": [settings["table"]], **train.run_scores(settings["work"], arrays)}
