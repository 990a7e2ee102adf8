"""Runs the code on the trainers' docs page."""

import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "trainers.md"


def run_snippet(heading):
    """Runs the Python under a heading, and returns its variables."""
    section = PAGE.read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    blocks = re.findall(r"```python\n(.*?)```", section, re.DOTALL)
    assert blocks
    variables = {"__name__": "__main__"}
    exec(compile("\n".join(blocks), f"{PAGE.name}: {heading}", "exec"), variables)
    return variables
