# Each of these takes seconds, which is not worth a place in a cluster's queue.


rule score:
    """Choose models on validation, and score them on test.

    Reads runs/<method>/*.parquet, and the files in batches/ that those list. Writes scores.csv,
    batches.csv, provenance.json, and the further files of its kind in studies/kinds.py.
    """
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
        command=study.command("score"),
    shell:
        "exec {params.command} >{log:q} 2>&1"


if "anova" in study.plan.jobs:

    rule anova:
        """Test every pair of methods by the crossed analysis of variance.

        Reads scores.csv. Writes comparisons.csv and anova/.
        """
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
            command=study.command("anova"),
        shell:
            "exec {params.command} >{log:q} 2>&1"

    rule tables:
        """Lay out the paper's two tables.

        Reads comparisons.csv. Writes table1 and table2, each as .csv, .md and .tex.
        """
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
            command=study.command("tables"),
        shell:
            "exec {params.command} >{log:q} 2>&1"

else:

    rule tables:
        """The tables of the other kinds of study come with their page."""
        input:
            study.tables(),


rule page:
    """Judge the claims, and draw the report.

    Reads the .csv and .json files of `score`. Writes claims.csv, report.html and report_figures/,
    and in other kinds of study than the paper's, comparisons.csv and the tables too.
    """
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
        command=study.command("page"),
    shell:
        "exec {params.command} >{log:q} 2>&1"
