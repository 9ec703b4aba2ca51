# The keys that every kind of study has.
properties:
  kind: {type: string}
  name: {type: string, pattern: "^[A-Za-z0-9_][A-Za-z0-9_.-]*$", default: study}
  out: {type: [string, "null"], default: null}
  data_dir: {type: [string, "null"], default: null}
  # The folder of the study's file, which biaslearn fills in. Paths in that file start from here.
  study_dir: {type: [string, "null"], default: null}
  # By default the length of a job follows the number of cores.
  job_seconds: {type: [number, "null"], exclusiveMinimum: 0, default: null}
  min_job_seconds: {type: [number, "null"], minimum: 0, default: null}
  device: {enum: [cpu, gpu], default: cpu}
  device_memory_mb: {type: integer, minimum: 1, default: 8000}
