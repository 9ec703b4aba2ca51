rule collect:
    """Choose models on validation, score them on test, and write the scores."""
    input:
        lambda wildcards: ancient(study.needs(wildcards.step)),
    output:
        "jobs/{step}.json",
    log:
        "logs/{step}.log",
    benchmark:
        "benchmarks/{step}.tsv"
    wildcard_constraints:
        step=r"collect-\w+",
    conda:
        "../../envs/biaslearn.yaml"
    shell:
        "{do_step} {wildcards.step:q} >{log:q} 2>&1"
