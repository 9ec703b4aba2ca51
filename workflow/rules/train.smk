rule train:
    """Train some of one method's candidates at one size, and write each run's scores."""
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
        job=TRAIN_NAME,
        digest=study.digest("train"),
    shell:
        '"$BIASLEARN_PYTHON" "$BIASLEARN_JOB" {params.job:q} {params.digest} >{log:q} 2>&1'
