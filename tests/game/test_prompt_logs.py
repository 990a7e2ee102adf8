"""Prompts and messages at every key of the recorded games, against what the terminal shows."""

import itertools
import random
import re

import internals
import key_logs
import pytest

import nlewrap
from nlewrap.nethack import NETHACKOPTIONS
from nlewrap.prompt import PromptKind

KEYS = ("tty_chars", "tty_cursor", "misc", "inv_letters", "inv_strs", "program_state")
LOGS = [name for name in key_logs.GAMES if "bot" not in name or name.endswith("22")]
MOST_KEYS = 8000


def squeezed(text):
    """Without the spaces that wrapping changes, and the bytes that the terminal shows differently."""
    return re.sub(r"[^!-~]", "", text)


def is_plain(text):
    return text.isascii() and text.replace("\n", "").isprintable()


def check_against_terminal(prompt, frame):
    asking, reading_line, waiting = frame["misc"].tolist()
    if prompt is None:
        assert not (asking or reading_line or waiting)
        return
    rows = [row.tobytes().decode("latin-1") for row in frame["tty_chars"]]
    screen, kind = squeezed("".join(rows)), prompt.kind
    assert bool(waiting) == (kind in ("more", "menu", "text_window"))
    assert reading_line <= (kind in ("more", "text_entry"))
    if kind == "position":
        row, column = frame["tty_cursor"].tolist()
        assert prompt.cursor == (column, row - 1)
    elif kind in ("menu", "text_window"):
        lines = prompt.pages[prompt.page].split("\n")
        # NLE's terminal can lose a window's title, or write all but the title over one another on the bottom row.
        overwritten = not "".join(rows[:22]).strip()
        for line in filter(is_plain, lines[:1] if overwritten else lines[1:]):
            assert squeezed(line[:77]).replace("#", "+") in screen.replace("#", "+")
        footer = f"({prompt.page + 1}of{len(prompt.pages)})"
        assert (
            footer in screen if kind == "menu" and len(prompt.pages) > 1 else re.search(r"More--|\(end\)|\dof", screen)
        )
        if kind == "menu":
            shown = [one for one in prompt.choices if one.page == prompt.page]
            assert all(f"{one.key:c} {'-+'[one.selected]} {one.text}" in prompt.pages[prompt.page] for one in shown)
    elif kind == "more":
        assert "--More--" in screen
        # A message that wraps can leave some of the map between its lines.
        assert not is_plain(prompt.text) or re.search(".*".join(map(re.escape, prompt.text.split())), screen)
    elif kind == "text_entry":
        assert not is_plain(prompt.typed) or squeezed(prompt.text + prompt.typed).lower() in screen.lower()
    elif asking and is_plain(prompt.text):
        keys = "".join(chr(one.key) for one in prompt.choices)
        assert squeezed(prompt.text + (f"[{keys}]" if kind == "yes_no" else "")) in screen
    if kind == "item":
        names = (row.tobytes().rstrip(b"\0").decode("utf-8", "replace") for row in frame["inv_strs"])
        inventory = dict(zip(frame["inv_letters"].tolist(), names, strict=True)) | {ord("-"): "nothing"}
        assert all(inventory[one.key] == one.text for one in prompt.choices)


@pytest.mark.parametrize("name", LOGS)
def test_prompts_match_the_terminal_and_need_none(name):
    log = key_logs.load(name)
    (game, frame), (silent, _) = log.start(KEYS), log.start(("blstats",))
    kinds = set()
    for step, key in enumerate(log.keys[:MOST_KEYS]):
        prompt = game.prompt
        assert (silent.prompt, silent.messages) == (prompt, game.messages), step
        if frame["program_state"][3]:
            try:
                check_against_terminal(prompt, frame)
            except AssertionError:
                print(step, log.keys[step - 9 : step], prompt, *(row.tobytes() for row in frame["tty_chars"]), sep="\n")
                raise
        kinds.add(prompt and prompt.kind)
        (frame, done), _ = game.step(key), silent.step(key)
        if done:
            assert game.prompt is None
            break
    assert len(kinds) > 2


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(1, 5))])
@pytest.mark.parametrize(
    "options",
    [  # NLE's frame is no guide under !menu_overlay, which draws the map over menus, or !fixinv, with its old letters
        "menustyle:traditional,msg_window:full",
        "menustyle:combination,msg_window:combination,lootabc",
        "menustyle:partial,msg_window:reversed,extmenu",
        "force_invmenu,menu_objsyms,menu_headings:bold,!sortpack,goldX",
        "paranoid_confirmation:all,number_pad:1,whatis_menu,autodescribe,whatis_coord:compass,!verbose,!cmdassist",
    ],
)
def test_prompts_match_the_terminal_under_other_options(options, seed):
    game = nlewrap.Game(KEYS, "tou-hum-neu-fem", (options, *NETHACKOPTIONS))
    frame, generator, kinds = game.reset(nlewrap.Seeds(seed, seed)), random.Random(seed), set()
    for _ in range(600):
        if frame["program_state"][3]:
            check_against_terminal(game.prompt, frame)
        if prompt := game.prompt:
            kinds.add(prompt.kind)
            offered = [one.key for one in (*prompt.choices, *prompt.controls) if one.page == prompt.page]
            key = generator.choice([key for key in offered if game.action_mask()[key]])
        else:
            key = generator.choice(b"DdeiIAT,,:;_/tqr#C\x10\x10\x04\xec\xe1")
        frame, done = game.step(key)
        if done:
            break
    assert len(kinds) > 4


@key_logs.as_recorded
def test_every_kind_survives_a_restore_and_looking_changes_nothing():
    counts = dict.fromkeys(PromptKind, 0)
    for name in ("games/keyboard-201", "games/keyboard-204", "games/tour-103"):
        log = key_logs.load(name)
        (game, _), (other, _) = log.start(("blstats",)), log.start(("blstats",))
        for key in itertools.takewhile(lambda key, game=game: not game.step(key)[1], log.keys):
            if (prompt := game.prompt) is None or counts[prompt.kind] == 10:
                continue
            counts[prompt.kind] += 1
            other.restore(game.snapshot())
            internals.move_to_lane(other, key % 2)
            before = internals.memory_hash(other)
            assert (other.prompt, other.messages) == (prompt, game.messages)
            assert (other.action_mask() == game.action_mask()).all()
            assert internals.memory_hash(other) == before
    assert all(counts.values()), counts


def test_a_cached_prompt_equals_one_parsed_afresh(monkeypatch):
    log = key_logs.load("games/keyboard-201")

    def prompts():
        game, _ = log.start(("blstats",))
        return [game.prompt for _ in itertools.takewhile(lambda key: not game.step(key)[1], log.keys[:MOST_KEYS])]

    internals.prompt_cache().cache_clear()
    cached = prompts()
    assert internals.prompt_cache().cache_info().hits > 0
    internals.turn_off_prompt_cache(monkeypatch)
    assert cached == prompts()
