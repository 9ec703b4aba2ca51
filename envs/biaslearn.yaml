# What a job needs under `--software-deployment-method conda`. biaslearn itself is not here: a job
# runs the source that planned it. The versions are those of requirements-dev.txt.
channels:
  - conda-forge
dependencies:
  # The channel is named here because conda 26 asks the server for a channel called `nodefaults`.
  - conda-forge::python=3.11
  - conda-forge::pip
  - pip:
      - cloudpickle==3.1.3
      - filelock==4.7.0
      - ftfy==6.3.1
      - jax==0.10.2
      - jaxlib==0.10.2
      - jinja2==3.1.6
      - jsonschema==4.26.0
      - lazy-loader==0.6
      - matplotlib==3.11.2
      - narwhals==2.31.0
      - networkx==3.6.1
      - numpy==2.4.6
      - pandas==3.1.2
      - pgmpy==1.1.2
      - platformdirs==4.16.0
      - psutil==7.2.2
      - pyarrow==27.0.0
      - pygments==2.21.1
      - python-calamine==0.11.0
      - pyyaml==6.0.5
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - statsmodels==0.15.0
      - tqdm==4.70.2
