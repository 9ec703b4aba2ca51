import sys

from biaslearn.cli import main

sys.exit(main())
