rule train:
    """Compute one job's batches into batches/, skipping those that are there already."""
    input:
        lambda wildcards: ancient(study.needs(wildcards.step)),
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
    shell:
        "{do_step} {wildcards.step:q} >{log:q} 2>&1"
