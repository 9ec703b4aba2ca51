rule train:
    """Train some of one method's candidates at one size.

    Reads the batches of any method that this one starts from. Stores its own in batches/, and
    writes each run's scores to runs/<method>/size-<train_size>.part-<part>.parquet.
    """
    input:
        study.inputs("train"),
    output:
        study.path(TRAIN_OUTPUT),
    log:
        study.path(f"logs/{TRAIN_NAME}.log"),
    benchmark:
        study.path(f"benchmarks/{TRAIN_NAME}.tsv")
    wildcard_constraints:
        method=r"[\w-]+",
        train_size=r"\w+",
        part=r"\d+",
    priority: study.priority
    conda:
        "../../envs/biaslearn.yaml"
    resources:
        **study.resources("train"),
    params:
        command=study.command("train"),
    shell:
        "exec {params.command} >{log:q} 2>&1"
