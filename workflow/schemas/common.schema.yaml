# The keys that every kind of study has.
properties:
  # The design of the study; by default `boolean`, the paper's.
  kind: {type: string}
  # The report's title, and the folder under results/.
  name: {type: string, pattern: "^[A-Za-z0-9_][A-Za-z0-9_.-]*$", default: study}
  # Another folder for the results, when Snakemake is run directly.
  out: {type: [string, "null"], default: null}
  # The folder of outside data.
  data_dir: {type: [string, "null"], default: null}
  # The folder of the study's file, which biaslearn fills in. Paths in that file start from here.
  study_dir: {type: [string, "null"], default: null}
  # By default the length of a job follows the number of cores.
  job_seconds: {type: [number, "null"], exclusiveMinimum: 0, default: null}
  # No method and size is cut into shorter jobs than this; by default 30 on a cluster.
  min_job_seconds: {type: [number, "null"], minimum: 0, default: null}
  # Where nets train. `--profile gpu` sets it.
  device: {enum: [cpu, gpu], default: cpu}
  # A batch on a GPU is narrowed to fit in this.
  device_memory_mb: {type: integer, minimum: 1, default: 8000}
