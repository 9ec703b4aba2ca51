# Each of these takes seconds, which is not worth a place in a cluster's queue.


rule score:
    """Choose models on validation, and score them on test."""
    input:
        study.inputs("score"),
    output:
        study.outputs("score"),
    log:
        study.path("logs/score.log"),
    benchmark:
        study.path("benchmarks/score.tsv")
    localrule: True
    conda:
        "../../envs/biaslearn.yaml"
    resources:
        **study.resources("score"),
    params:
        digest=study.digest("score"),
    shell:
        '"$BIASLEARN_PYTHON" "$BIASLEARN_JOB" score {params.digest} >{log:q} 2>&1'


if "anova" in study.plan.jobs:

    rule anova:
        """Test every pair of methods by the crossed analysis of variance."""
        input:
            study.inputs("anova"),
        output:
            study.outputs("anova"),
        log:
            study.path("logs/anova.log"),
        benchmark:
            study.path("benchmarks/anova.tsv")
        localrule: True
        conda:
            "../../envs/biaslearn.yaml"
        resources:
            **study.resources("anova"),
        params:
            digest=study.digest("anova"),
        shell:
            '"$BIASLEARN_PYTHON" "$BIASLEARN_JOB" anova {params.digest} >{log:q} 2>&1'

    rule tables:
        """Write Tables 1 and 2."""
        input:
            study.inputs("tables"),
        output:
            study.outputs("tables"),
        log:
            study.path("logs/tables.log"),
        benchmark:
            study.path("benchmarks/tables.tsv")
        localrule: True
        conda:
            "../../envs/biaslearn.yaml"
        resources:
            **study.resources("tables"),
        params:
            digest=study.digest("tables"),
        shell:
            '"$BIASLEARN_PYTHON" "$BIASLEARN_JOB" tables {params.digest} >{log:q} 2>&1'

else:

    rule tables:
        """The tables of the other kinds of study come with their page."""
        input:
            study.tables,


rule page:
    """Judge the claims, and write report.html and its figures."""
    input:
        study.inputs("page"),
    output:
        study.outputs("page"),
    log:
        study.path("logs/page.log"),
    benchmark:
        study.path("benchmarks/page.tsv")
    localrule: True
    conda:
        "../../envs/biaslearn.yaml"
    resources:
        **study.resources("page"),
    params:
        digest=study.digest("page"),
    shell:
        '"$BIASLEARN_PYTHON" "$BIASLEARN_JOB" page {params.digest} >{log:q} 2>&1'
