# Runs one study: config.yaml, or the file given with --configfile. See docs/reruns.md.

from snakemake.utils import min_version

from biaslearn.pipeline import bundle
from biaslearn.pipeline.workflow import open_study

min_version("9.27")

if not workflow.overwrite_configfiles:

    configfile: bundle.studies()["paper"]


study = open_study(workflow, config)


workdir: study.folder


rule all:
    input:
        study.targets,


include: "workflow/rules/train.smk"
include: "workflow/rules/collect.smk"
include: "workflow/rules/report.smk"


onstart:
    study.start()


onerror:
    study.explain_failure()
