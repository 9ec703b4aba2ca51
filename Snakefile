"""Runs one study: config.yaml, or the file given with --configfile. See docs/studies.md."""

import time

from snakemake.utils import min_version

from biaslearn.study.workflow import open_study, step_command

min_version("9.27")

if not workflow.overwrite_configfiles:

    configfile: "config.yaml"


started = time.time()
study = open_study(
    config,
    source=", ".join(str(file) for file in workflow.configfiles),
    leads=workflow.is_main_process,
    executes=not workflow.output_settings.dryrun,
)
do_step = step_command(
    in_conda=any(m.name == "CONDA" for m in workflow.deployment_settings.deployment_method)
)


workdir: study.folder


rule all:
    input:
        study.targets,


include: "workflow/rules/train.smk"
include: "workflow/rules/collect.smk"
include: "workflow/rules/report.smk"


onstart:
    study.show_progress()


onerror:
    study.show_failures(since=started)
