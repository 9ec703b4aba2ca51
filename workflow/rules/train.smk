rule train:
    """Compute one job's batches into batches/, skipping those that are there already."""
    input:
        ancient(study.needs),
    output:
        "jobs/{step}.json",
    log:
        "logs/{step}.log",
    benchmark:
        "benchmarks/{step}.tsv"
    wildcard_constraints:
        step=r"(?!collect-|report-)[\w-]+",
    conda:
        "../../envs/biaslearn.yaml"
    resources:
        mem_mb=study.memory_mb,
        runtime=study.minutes,
    shell:
        '"$BIASLEARN_PYTHON" "$BIASLEARN_JOB" {wildcards.step:q} >{log:q} 2>&1'
