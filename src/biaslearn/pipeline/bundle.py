"""Where the workflow's files are: inside an installed package, or at the top of a checkout."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

PACKAGE = Path(__file__).parents[1]
ROOT = PACKAGE / "_bundle" if (PACKAGE / "_bundle").is_dir() else PACKAGE.parents[1]
SNAKEFILE = ROOT / "Snakefile"
SCHEMAS = ROOT / "workflow" / "schemas"
PROFILES = ROOT / "workflow" / "profiles"
# Snakemake applies the profile at this place to every run.
WORKFLOW_PROFILE = ROOT / "profiles" / "default"
CAPTIONS = ROOT / "workflow" / "report"
CONDA_ENVIRONMENT = ROOT / "envs" / "biaslearn.yaml"
JOB_SCRIPT = PACKAGE / "cli" / "_job.py"
# Folders of installed plug-ins, which a job in a conda environment searches after its own packages.
PLUGIN_SITES_VARIABLE = "BIASLEARN_PLUGIN_SITES"


def snakefile() -> str:
    """The path of biaslearn's Snakefile, for `module` or `include:` in a workflow of your own.

    >>> from pathlib import Path
    >>> Path(snakefile()).name
    'Snakefile'
    """
    return str(SNAKEFILE)


def studies() -> dict[str, Path]:
    files = sorted((ROOT / "workflow" / "studies").glob("*.yaml"))
    return {"paper": ROOT / "config.yaml"} | {file.stem: file for file in files}


@cache
def schema(name: str) -> dict[str, Any]:
    return yaml.safe_load((SCHEMAS / f"{name}.schema.yaml").read_text(encoding="utf-8"))
