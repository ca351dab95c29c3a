"""The examples in the docs, so that tests can run them."""

import re
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
_NUMBER = r"-?\d+(?:\.\d+)?"


def examples(page, language):
    """The code blocks of a page in one language."""
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)


def follow(page, folder, program):
    """Does what a page says, and yields each command, the output that it shows, and the real one.

    A block is saved if the paragraph before it says "as `NAME`". The commands of `console` blocks
    are run. Those of `sh` blocks need a robot, or run until they are interrupted.
    """
    pieces = re.split(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(), flags=re.S | re.M)
    for prose, language, block in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=False):
        paragraph = prose.strip().rpartition("\n\n")[2]
        if language == "console":
            for step in re.split(r"^\$ ", block, flags=re.M)[1:]:
                line, *shown = step.splitlines()
                name, *words = shlex.split(line, comments=True)
                assert name == "mr-sim", line
                merged = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
                done = subprocess.run([*program, *words], cwd=folder, **merged)
                assert done.returncode == ("FAILED" in step), f"{line}\n{done.stdout}"
                yield line, shown, done.stdout.splitlines()
        elif names := re.findall(r"\bas\s+`([\w-]+\.(?:yaml|py))`", paragraph):
            (folder / names[0]).write_text(block)


def missing(shown, printed):
    """The shown lines that were not printed in that order. A number may be a tenth off."""

    def same(ours, theirs):
        words = [" ".join(re.sub(_NUMBER, "0", line).split()) for line in (ours, theirs)]
        numbers = [map(float, re.findall(_NUMBER, line)) for line in (ours, theirs)]
        near = (abs(a - b) <= 0.1 * abs(a) + 0.01 for a, b in zip(*numbers, strict=True))
        return words[0] == words[1] and all(near)

    rest = iter(printed)
    return [line for line in shown if line != "..." and not any(same(line, it) for it in rest)]
