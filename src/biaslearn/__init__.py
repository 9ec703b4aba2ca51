"""Does training related tasks together beat training them apart, and by which way of sharing?

Only the names in `__init__.pyi` are public (see docs/python.md); every module is private.
"""

import lazy_loader

from biaslearn import _moved

__version__ = "0.2.0"

# Each name is imported on first use, so that the command line starts at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

_moved.install()
