rule collect:
    """Choose models on validation, score them on test, and write the scores."""
    input:
        ancient(study.needs),
    output:
        "jobs/{step}.json",
    log:
        "logs/{step}.log",
    benchmark:
        "benchmarks/{step}.tsv"
    wildcard_constraints:
        step=r"collect-\w+",
    # It takes seconds, which is not worth a place in a cluster's queue.
    localrule: True
    conda:
        "../../envs/biaslearn.yaml"
    resources:
        mem_mb=study.memory_mb,
        runtime=study.minutes,
    shell:
        '"$BIASLEARN_PYTHON" "$BIASLEARN_JOB" {wildcards.step:q} >{log:q} 2>&1'
