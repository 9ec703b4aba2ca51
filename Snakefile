# Runs one study: config.yaml, or the file given with --configfile. Your own workflow can take this
# one as a module or by `include:`. See docs/studies.md.

from snakemake.utils import min_version

from biaslearn.pipeline import bundle
from biaslearn.pipeline.adapter import Snakemake
from biaslearn.pipeline.jobs import TRAIN_NAME, TRAIN_OUTPUT
from biaslearn.pipeline.workflow import open_study
from biaslearn.studies.kinds import KINDS

min_version("9.27")

if not Snakemake(workflow).has_study(config):

    configfile: bundle.studies()["paper"]


study = open_study(Snakemake(workflow), config, KINDS)

if Snakemake(workflow).is_included:

    rule biaslearn:
        """Every result of the study. The name `all` is left for the user's own rule."""
        input:
            study.results(),

else:

    report: "workflow/report/workflow.rst"

    rule all:
        """Every result of the study."""
        input:
            study.results(),


include: "workflow/rules/train.smk"
include: "workflow/rules/report.smk"
