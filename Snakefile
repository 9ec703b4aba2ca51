# Runs one study: config.yaml, or the file given with --configfile. See docs/studies.md.

from snakemake.utils import min_version

from biaslearn.pipeline import bundle
from biaslearn.pipeline.jobs import TRAIN_NAME, TRAIN_OUTPUT
from biaslearn.pipeline.workflow import open_study
from biaslearn.studies.kinds import KINDS

min_version("9.27")

if not workflow.overwrite_configfiles:

    configfile: bundle.studies()["paper"]


study = open_study(workflow, config, KINDS)


report: "workflow/report/workflow.rst"


rule all:
    input:
        study.everything,


include: "workflow/rules/train.smk"
include: "workflow/rules/report.smk"


onstart:
    study.start()


onerror:
    study.explain_failure()
