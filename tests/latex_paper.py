"""Compiles LaTeX as a user's paper would be compiled."""

import shutil
import subprocess

import pytest

needs_latex = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")),
    reason="pdflatex or pdftotext is not installed",
)


def compiled_text(path, *, may_overflow=False):
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", path.name]
    done = subprocess.run(command, cwd=path.parent, capture_output=True, input=b"")
    log = done.stdout.decode(errors="replace")
    assert done.returncode == 0, log
    assert may_overflow or "Overfull" not in log, log
    command = ["pdftotext", "-layout", path.with_suffix(".pdf"), "-"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def paper_of(folder, packages="booktabs,graphicx"):
    """The text of a paper that inputs every fragment of a folder of results."""
    lines = [r"\documentclass{article}", rf"\usepackage{{{packages}}}", r"\begin{document}"]
    lines += [rf"\input{{latex/{path.stem}}}\clearpage" for path in sorted(folder.glob("latex/*"))]
    (folder / "paper.tex").write_text("\n".join([*lines, r"\end{document}"]))
    return compiled_text(folder / "paper.tex", may_overflow="graphicx" not in packages)
