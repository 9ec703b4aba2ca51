"""Sphinx's settings. `make docs` builds the site, and reference.py writes its generated pages."""

import sys
from pathlib import Path

import biaslearn

sys.path.insert(0, str(Path(__file__).parent))

project, release = "biaslearn", biaslearn.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "reference"]
myst_heading_anchors = 3
autodoc_typehints = "none"
autodoc_member_order = "bysource"
napoleon_use_ivar = True
highlight_language, default_role = "text", "literal"

html_theme = "furo"
html_title = "biaslearn"
html_show_copyright = html_show_sourcelink = html_copy_source = False
html_static_path, html_css_files = ["style.css"], ["style.css"]
