"""What the pipeline knows of `compare`. A suite runs each of its tables as this kind."""

from biaslearn.pipeline.kinds import Kind, Step
from biaslearn.studies.table import READER
from biaslearn.studies.table.options import CompareOptions
from biaslearn.training import runtime

_TABLES = ("comparisons.csv", "tasks.csv", "ways.csv", "sizes.csv", "importance.csv", "claims.csv")
_PAGE = ("verdict.json", "report.html", "report_figures/", "latex/")

TABLE = Kind(
    "table",
    "biaslearn.studies.table",
    runtime,
    steps=(
        Step("score", "collect:collect", ("scores.csv", "evidence.json", "model.npz")),
        Step("page", "report:write_report", (*_TABLES, *_PAGE)),
    ),
    is_interactive=True,
    # Each net's batches add the fingerprint of its method.
    unhashed=(*READER, "biaslearn.methods"),
    own_schema=CompareOptions.schema,
)
