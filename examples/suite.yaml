# Two questions about the table that make_clinics.py writes, as one suite.
kind: suite
name: clinics
quick: true
methods: [linear, pooled_linear, mixed_model]
target: days
tables:
  - {name: by_clinic, data: clinics.csv, task: clinic}
  - {name: by_ward, data: clinics.csv, task: ward}
