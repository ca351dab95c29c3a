"""The examples in the docs, so that tests can run them."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def examples(page, language):
    """The code blocks of a page in one language."""
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)
