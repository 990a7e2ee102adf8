"""Each page's code runs, and its links lead somewhere."""

import re
from pathlib import Path

import child
import needs
import pytest

ROOT = Path(__file__).parents[2]
README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]


def read(page):
    return page.read_text(encoding="utf-8")


def code_of(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", read(page), re.DOTALL))


def without_code_blocks(page):
    return re.sub(r"```.*?```", "", read(page), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", without_code_blocks(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


# The code in trainers.md needs the training libraries, so the adapters' tests run it.
@pytest.mark.parametrize(
    "page", [page for page in PAGES if code_of(page) and page.name != "trainers.md"], ids=lambda page: page.name
)
def test_the_code_runs_from_top_to_bottom(page, tmp_path):
    """In a process of its own, so that a page must have its own imports."""
    code = code_of(page)
    if re.search(r"^import nle\b", code, re.MULTILINE):
        needs.nle()
    done = child.run(f"import os; os.chdir({str(tmp_path)!r})", code)
    assert done.returncode == 0, done.stderr.decode()


def test_the_readmes_example_steps_64_games():
    names = {}
    exec(code_of(README), names)
    assert names["obs"]["blstats"].shape == (64, 27)
    names["env"].close()
    names["envs"].close()


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_name_files_and_headings_that_exist(page):
    prose = re.sub(r"`[^`]*`", "", without_code_blocks(page))
    for name, anchor in re.findall(r"\]\((?!https://)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_readme_lists_every_page_under_its_title():
    for page in PAGES[1:]:
        title = read(page).partition("\n")[0].removeprefix("# ")
        assert f"| [{title}](docs/{page.name}) |" in read(README)


def test_the_readmes_ratios_are_those_measured():
    quoted, measured = (
        set(re.findall(r"\d+\.\d+x", read(page))) for page in (README, ROOT / "docs" / "performance.md")
    )
    assert quoted
    assert quoted <= measured
