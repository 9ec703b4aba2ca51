channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - jax==0.10.2
      - jaxlib==0.10.2
      - jinja2==3.1.6
      - jsonschema==4.26.0
      - matplotlib==3.11.2
      - openpyxl==3.1.5
      - pandas==3.1.2
      - pyarrow==27.0.0
      - pyyaml==6.0.5
      - statsmodels==0.15.0
