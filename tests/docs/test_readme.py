"""The README's example runs, and the links between the pages lead somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_example_runs():
    (example,) = re.findall(r"```python\n(.*?)```", PAGES[0].read_text(encoding="utf-8"), re.DOTALL)
    names = {}
    exec(example, names)
    assert names["obs"]["glyphs"].shape == (64, 21, 79)
    names["env"].close()
    names["envs"].close()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_name_files_that_exist(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https://)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
