"""The replay file format. docs/snapshots.md specifies it. It holds plain data and nothing else."""

from __future__ import annotations

import base64
import dataclasses
import functools
import hashlib
import json
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from nlewrap._core.replays import agent_notes
from nlewrap._core.replays.inputs import MAX_WIZKIT_LENGTH, RAW_KEY, EpisodeInputs, History, Setup, Verdict
from nlewrap._core.settings.actions import checked_texts, commands_in
from nlewrap._core.settings.config import Config, fast_paths_in_use
from nlewrap._core.settings.task import INNER_SWITCHES, Task
from nlewrap._gamedata import characters
from nlewrap._native import ENGINE, lib
from nlewrap._native.fields import USUAL_CROP, fields_with
from nlewrap._native.keys import checked_crop, checked_keys
from nlewrap._util.checks import integer, strings
from nlewrap.commands import SIZES, TEXTS, Stop
from nlewrap.rules import Rules
from nlewrap.seeds import Seeds

MAGIC = b"NLEWRAP\n"
VERSION = 3
HEADER = struct.Struct("<8sII32s")  # magic, version, size of the body, SHA-256 of the body
MAX_SIZE = 32 * 1024 * 1024  # of the file, and of its body once inflated
MAX_KEYS = 10_000_000
MAX_LINEAGE_SIZE = MAX_SIZE * 3 // 4  # which leaves room for an episode that starts there

# Named here, so that a new setting can't change the format unnoticed.
GAME_SWITCHES = ("wizard", "spawn_monsters", "fix_moon_phase", "terminal")
GAME_FACTS = ("character", "options", "defaults", "rcfile", "descriptions", "data_files", "has_levels", *GAME_SWITCHES)
TASK_FACTS = (
    *("penalty_mode", "penalty_step", "penalty_time"),
    *("allow_all_yn_questions", "allow_all_modes", "takes_commands", *INNER_SWITCHES),
)
LEADING_SECTIONS = ("leading_keys", "leading_sizes")
SECTIONS = ("keypresses", "has_stored_reward", "stored_rewards", *LEADING_SECTIONS, "annotations", "codes")
_SEED_FACTS = tuple(field.name for field in dataclasses.fields(Seeds))


def game_facts(config: Config) -> dict[str, Any]:
    facts = {name: getattr(config, name) for name in GAME_FACTS}
    return facts | {"data_files": {name: base64.b64encode(data).decode() for name, data in config.data_files}}


@functools.lru_cache(maxsize=128)
def _checked_character(character: str) -> str:
    """A data set loads thousands of replays with the same few."""
    return str(characters.parse(character))


def config_from(game: dict[str, Any]) -> Config:
    character, rcfile = strings("its texts", (game["character"], game["rcfile"]))
    return Config(
        character=_checked_character(character),
        options=strings("options", game["options"]),
        defaults=strings("defaults", game["defaults"]),
        rcfile=rcfile,
        descriptions=game["descriptions"],
        data_files=tuple(
            (name, base64.b64decode(data, validate=True)) for name, data in sorted(game["data_files"].items())
        ),
        fast_paths=fast_paths_in_use(),
        has_levels=bool(game.get("has_levels")),
        **{name: bool(game[name]) for name in GAME_SWITCHES},
    )


def task_facts(task: Task) -> dict[str, Any]:
    return {"task": task.name} | {name: getattr(task, name) for name in TASK_FACTS}


def task_from(facts: dict[str, Any]) -> Task:
    facts = {
        "takes_commands": False,
        "judged_in_python": False,
        "answered_in_python": False,
        "feels_next_level": True,
    } | facts  # older ones
    return Task(facts["task"], **{name: facts[name] for name in TASK_FACTS})


def _seed_facts(seeds: Seeds) -> dict[str, Any]:
    return {name: getattr(seeds, name) for name in _SEED_FACTS}


def _input_facts(inputs: EpisodeInputs) -> dict[str, Any]:
    return {
        "game": game_facts(inputs.setup.config),
        "task": task_facts(inputs.task),
        "wizkit": inputs.wizkit,
        "level": inputs.level,
        "seeds": _seed_facts(inputs.seeds),
        "reseeds": [[at, _seed_facts(new)] for at, new in inputs.changes if isinstance(new, Seeds)],
        "task_changes": [[at, task_facts(new)] for at, new in inputs.changes if isinstance(new, Task)],
    }


def lineage_line(inputs: EpisodeInputs, is_first: bool) -> str:
    """An episode that others start from, as a line of JSON. It has no rewards, and nothing large that it took over."""
    facts: dict[str, Any] = _input_facts(inputs) | {"keys": base64.b64encode(inputs.keypresses).decode()}
    if not is_first:
        del facts["level"], facts["game"]["data_files"]
    if RAW_KEY in inputs.has_stored_reward:
        facts["raw_keys"] = [position for position, note in enumerate(inputs.has_stored_reward) if note == RAW_KEY]
    if inputs.leading_keys:
        facts |= {name: base64.b64encode(getattr(inputs, name)).decode() for name in LEADING_SECTIONS}
    return json.dumps(facts) + "\n"


def episodes_in(lineage: str) -> Iterator[EpisodeInputs]:
    """In place of all that came before it, each one's `start` has a hash of that."""
    start, first = "", None
    for line in lineage.splitlines(keepends=True):
        facts = json.loads(line)
        first = first or facts
        facts.setdefault("level", first["level"])
        facts["game"].setdefault("data_files", first["game"]["data_files"])
        sections = dict.fromkeys(SECTIONS, b"") | {"keypresses": base64.b64decode(facts["keys"], validate=True)}
        sections |= {name: base64.b64decode(facts.get(name, ""), validate=True) for name in LEADING_SECTIONS}
        if "raw_keys" in facts:
            notes = bytearray(len(sections["keypresses"]))
            for position in facts["raw_keys"]:
                notes[integer("a position in raw_keys", position, 0, len(notes) - 1)] = RAW_KEY
            sections |= {"has_stored_reward": bytes(notes), "stored_rewards": bytes(8 * len(notes))}
        unstored = {"subclass": None, "observation_keys": (), "rules": None, "frozen_steps": 0}
        yield _inputs(facts | unstored, sections, start)
        start = hashlib.sha256((start + line).encode()).hexdigest()


def _narrowed(codes: bytes) -> bytes:
    """Each in as few bytes as hold them all."""
    numbers = np.frombuffer(codes, "<u4")
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)).newbyteorder("<")).tobytes()


def _widened(codes: bytes, steps: int) -> bytes:
    if len(codes) not in (0, steps, 2 * steps, 4 * steps):
        raise ValueError("the sizes of its sections don't add up")
    return codes and np.frombuffer(codes, f"<u{len(codes) // steps}").astype("<u4").tobytes()


def _check_commands(sections: dict[str, bytes]) -> None:
    codes = np.frombuffer(sections["codes"], "<u4")
    played = codes[np.frombuffer(sections["has_stored_reward"] or bytes(len(codes)), np.uint8) != RAW_KEY]
    if (commands_in(played) >= SIZES).any() or (played >> lib.NW_CODE_STOP >= len(Stop)).any():
        raise ValueError("it has a command that this nlewrap lacks")


def encode(history: History, compress_from: int = 0) -> bytes:
    """A body of fewer than `compress_from` bytes is stored as it is, within the same zlib format."""
    inputs = history.inputs
    sections = {name: getattr(inputs, name) for name in SECTIONS} | {"codes": _narrowed(inputs.codes)}
    facts = {
        "engine": history.engine,
        **_input_facts(inputs),
        "subclass": inputs.setup.subclass,
        "observation_keys": inputs.setup.keys,
        "crop": inputs.setup.crop,
        "texts": inputs.setup.texts if inputs.task.takes_commands else None,
        "frozen_steps": inputs.frozen_steps,
        "rules": None if inputs.setup.rules is None else inputs.setup.rules.to_data(),
        "start": [json.loads(line) for line in inputs.start.splitlines()] or None,
        "start_index": inputs.start_index,
        "sections": {name: len(data) for name, data in sections.items()},
        "verdict": history.verdict._asdict(),
        "digest": history.digest,
        "fault": history.fault,
    }
    inflated = json.dumps(facts).encode() + b"\n" + b"".join(sections.values())
    if len(inputs.keypresses) > MAX_KEYS or len(inflated) > MAX_SIZE:
        raise ValueError(f"the episode is over a replay's limit of {MAX_KEYS:,} keys or {MAX_SIZE >> 20} MiB")
    body = zlib.compress(inflated, zlib.Z_NO_COMPRESSION if len(inflated) < compress_from else -1)
    return HEADER.pack(MAGIC, VERSION, len(body), hashlib.sha256(body).digest()) + body


class _Unplayable(ValueError):
    """The file is sound, but not for this nlewrap."""


def decode(data: bytes) -> History:
    if len(data) > MAX_SIZE:
        raise ValueError(f"it is over the size limit of {MAX_SIZE >> 20} MiB")
    if not data.startswith(MAGIC):
        raise ValueError("it is not an nlewrap replay file, or its start is damaged")
    if len(data) < HEADER.size:
        raise ValueError("it is damaged: it is cut short")
    _, version, size, checksum = HEADER.unpack_from(data)
    if not 1 <= version <= VERSION:
        raise ValueError(
            f"it has format version {version}, and this nlewrap reads up to {VERSION}: it is newer, or damaged"
        )
    body = data[HEADER.size :]
    if len(body) != size:
        raise ValueError(f"it is damaged: its body has {len(body):,} bytes and should have {size:,}")
    if hashlib.sha256(body).digest() != checksum:
        raise ValueError("it is damaged: its checksum does not match")
    try:
        inflater = zlib.decompressobj()
        inflated = inflater.decompress(body, MAX_SIZE)
        if not inflater.eof:
            raise ValueError(f"its contents are incomplete, or over the size limit of {MAX_SIZE >> 20} MiB")
        line, _, rest = inflated.partition(b"\n")
        facts = json.loads(line)
        if (version < 3) == (LEADING_SECTIONS[0] in facts.get("sections", ())) or (version < 2) == (
            "sections" in facts
        ):
            raise ValueError("its version is not that of its contents")
        return _history(_from_version_1(facts, rest) if version == 1 else facts, rest)
    except _Unplayable:
        raise
    except (zlib.error, ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise ValueError(f"it is damaged: {problem[:300]}") from None


def _from_version_1(facts: dict[str, Any], keypresses: bytes) -> dict[str, Any]:
    return facts | {
        "subclass": None,
        "task_changes": [],
        "rules": None,
        "level": None,
        "start": None,
        "sections": {"keypresses": len(keypresses)},
        "verdict": Verdict()._asdict(),
    }


def _sections(sizes: dict[str, Any], data: bytes) -> dict[str, bytes]:
    sections, start = {}, 0
    for name in SECTIONS:
        end = start + integer(f"the size of {name}", sizes.get(name, 0), 0)
        sections[name], start = data[start:end], end
    steps = integer("the number of keys", len(sections["keypresses"]), 0, MAX_KEYS)
    reward_sizes = len(sections["has_stored_reward"]), len(sections["stored_rewards"])
    if start != len(data) or reward_sizes not in ((0, 0), (steps, 8 * steps)):
        raise ValueError("the sizes of its sections don't add up")
    agent_notes.check(sections["annotations"], steps)
    return sections | {"codes": _widened(sections["codes"], steps)}


def _changes(facts: dict[str, Any], steps: int) -> tuple[tuple[int, Seeds | Task], ...]:
    changes: list[tuple[int, Seeds | Task]] = []
    for name in ("reseeds", "task_changes"):
        position = 0
        for at, new in facts[name]:
            position = integer(f"a position in {name}", at, position, steps)
            changes.append((position, Seeds(**new) if name == "reseeds" else task_from(new)))
    if any(
        new.get(name) != facts["task"].get(name)
        for _, new in facts["task_changes"]
        for name in ("task", "takes_commands")
    ):
        raise ValueError("it changes to another task")
    return tuple(sorted(changes, key=lambda change: change[0]))


def _inputs(facts: dict[str, Any], sections: dict[str, bytes], start: str) -> EpisodeInputs:
    """Anyone can write a file with a good checksum, so every value is checked."""
    wizkit, subclass = strings("its texts", (facts["wizkit"], facts["subclass"] or ""))
    integer("the length of the wizkit", len(wizkit), 0, MAX_WIZKIT_LENGTH)
    config, task = config_from(facts["game"]), task_from(facts["task"])
    sizes = np.frombuffer(sections["leading_sizes"], "<u2")
    if len(sizes) not in (0, len(sections["keypresses"])) or sizes.sum() != len(sections["leading_keys"]):
        raise ValueError("the sizes of its actions don't add up")
    most_keys = lib.NW_MAX_COMMAND_KEYS + 1 if task.takes_commands else lib.NW_MAX_ACTION_KEYS
    integer("the number of keys in an action", int(sizes.max(initial=0)) + 1, 1, most_keys)
    if task.takes_commands and sections["codes"]:
        _check_commands(sections)
    texts = TEXTS if facts.get("texts") is None else checked_texts(facts["texts"])
    observation_keys, crop = checked_keys(facts["observation_keys"]), checked_crop(*facts.get("crop", USUAL_CROP))
    if not config.terminal and any(fields_with(crop)[key].needs_terminal for key in observation_keys):
        raise ValueError("it has tty_* keys and no terminal")
    rules = None if facts["rules"] is None else Rules.from_data(facts["rules"])
    if not isinstance(facts["level"], str if config.has_levels else type(None)):
        raise ValueError("its level does not go with its game")
    return EpisodeInputs(
        setup=Setup(
            config, task.name, observation_keys, subclass=subclass or None, rules=rules, crop=crop, texts=texts
        ),
        task=task,
        wizkit=wizkit,
        seeds=Seeds(**facts["seeds"]),
        frozen_steps=integer("frozen_steps", facts["frozen_steps"], 0, 2**62),
        changes=_changes(facts, len(sections["keypresses"])),
        level=facts["level"],
        start=start,
        start_index=integer("start_index", facts.get("start_index", -1), -1, 2**31 - 2),
        **sections,
    )


def _history(facts: dict[str, Any], rest: bytes) -> History:
    (engine,) = strings("its texts", [facts["engine"]])
    if engine != ENGINE:
        raise _Unplayable(f"it was recorded on another engine, {engine[:200]!r}, and this is {ENGINE!r}")
    start = "".join(json.dumps(earlier) + "\n" for earlier in facts["start"] or ())
    inputs = _inputs(facts, _sections(facts["sections"], rest), start)
    if inputs.task.takes_commands and inputs.keypresses and not inputs.codes:
        raise ValueError("it lacks its commands")
    if any(earlier.setup.config.data_files != inputs.setup.config.data_files for earlier in episodes_in(start)):
        raise ValueError("its start has other data_files")
    verdict = Verdict(
        integer("end_status", facts["verdict"]["end_status"], -(2**31), 2**31 - 1),
        bool(facts["verdict"]["terminated"]),
        bool(facts["verdict"]["truncated"]),
    )
    fault = None if facts["fault"] is None else str(facts["fault"])
    return History(engine, inputs, verdict, str(facts["digest"]) if fault is None else None, fault)
