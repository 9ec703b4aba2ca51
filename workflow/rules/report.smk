rule report:
    """Write the statistics, tables, claims and report.html from the scores alone."""
    input:
        lambda wildcards: ancient(study.needs(wildcards.step)),
    output:
        "jobs/{step}.json",
    log:
        "logs/{step}.log",
    benchmark:
        "benchmarks/{step}.tsv"
    wildcard_constraints:
        step=r"report-\w+",
    conda:
        "../../envs/biaslearn.yaml"
    shell:
        "{do_step} {wildcards.step:q} >{log:q} 2>&1"
