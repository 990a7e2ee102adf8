"""docs/minihack.md's table and picture cover every id, and the package has MiniHack's licence."""

import re
import runpy
from importlib import metadata
from pathlib import Path
from xml.etree import ElementTree

import gymnasium as gym
import minihack_oracle
import needs
import pytest

import nlewrap

ROOT = Path(__file__).parents[2]
ROWS = re.findall(r"^\| (`.*`) \| (\d+) \|", (ROOT / "docs/minihack.md").read_text(encoding="utf-8"), re.MULTILINE)
NAMES = [env_id.removeprefix("nlewrap/MiniHack-") for env_id in gym.registry if env_id.startswith("nlewrap/MiniHack-")]


def members(families, names):
    pattern = "|".join(re.findall(r"`(.*?)`", families))
    return [name for name in names if re.match(rf"({pattern})S?[-\d]", name)]


def test_the_table_counts_each_id_once():
    assert [len(members(families, NAMES)) for families, _ in ROWS] == [int(count) for _, count in ROWS]
    assert sorted(name for families, _ in ROWS for name in members(families, NAMES)) == sorted(NAMES)


@pytest.mark.slow
def test_the_script_and_the_picture_have_each_family():
    needs.module("minigrid")
    drawn = runpy.run_path(str(ROOT / "tools/draw_minihack.py"))["picture"]()
    for picture in (drawn, (ROOT / "docs/minihack.svg").read_text(encoding="utf-8")):
        texts = [f"{element.text}-" for element in ElementTree.fromstring(picture)]
        assert [len(members(families, texts)) for families, _ in ROWS] == [1] * (len(ROWS) - 1) + [0]  # not Custom


def test_the_licence_is_where_the_notice_says():
    minihack_oracle.minihack()
    (path,) = re.findall(r"nlewrap/(\S*minihack-license)", (ROOT / "NOTICE").read_text(encoding="utf-8"))
    text = (Path(nlewrap.__file__).parent / path).read_text(encoding="utf-8")
    assert "Apache License" in text
    assert text == metadata.distribution("minihack").read_text("licenses/LICENSE")
