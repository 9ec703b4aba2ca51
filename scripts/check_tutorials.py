"""Runs the commands of each tutorial in the checkout, as its reader would.

A command is a line of a `console` block that starts with `$ `. Any other line of such a block must
appear in what the command prints. `make study` takes too long here, so tutorials show it in an `sh`
block.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def main() -> None:
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for page in sorted(ROOT.glob("docs/tutorials/*.md")):
        blocks = re.findall(r"(?ms)^```console\n(.*?)^```", page.read_text(encoding="utf-8"))
        if not blocks:
            sys.exit(f"{page.name}: has no command")
        for step in re.split(r"(?m)^\$ ", "".join(blocks).replace("\\\n", ""))[1:]:
            command, *expected = step.splitlines()
            print(f"{page.name}: {command}", flush=True)
            done = subprocess.run(
                ["bash", "-ec", command],
                cwd=ROOT,
                env=os.environ | {"PATH": path},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            said = " ".join(done.stdout.split())
            absent = [line for line in expected if " ".join(line.split()) not in said]
            if done.returncode or absent:
                sys.exit(f"{done.stdout}\nstatus {done.returncode}; not printed: {absent}")


if __name__ == "__main__":
    main()
