import os
import sys

# `python -m` puts the working folder first on the path, where a user's random.py would be run.
if not sys.flags.safe_path and sys.path[0] == os.getcwd():  # noqa: PTH109
    del sys.path[0]

from biaslearn.cli import main

sys.exit(main())
