"""The replay file format. docs/snapshots.md specifies it. It holds plain data and nothing else."""

from __future__ import annotations

import base64
import dataclasses
import hashlib
import json
import os
import secrets
import struct
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from nlewrap import _character
from nlewrap._checks import integer, strings
from nlewrap._config import Config, StrPath, fast_paths_in_use
from nlewrap._core import MAX_WIZKIT_LENGTH, Setup
from nlewrap._rules import Rules
from nlewrap.observations import _FIELDS, _checked_keys
from nlewrap.seeds import Seeds

MAGIC = b"NLEWRAP\n"
VERSION = 1
HEADER = struct.Struct("<8sII32s")  # magic, version, size of the body, SHA-256 of the body
MAX_SIZE = 32 * 1024 * 1024  # of the file, and of its body once inflated
MAX_KEYS = 10_000_000

# Named here, so that a new setting can't change the format unnoticed.
GAME_SWITCHES = ("wizard", "spawn_monsters", "fix_moon_phase", "terminal")
GAME_FACTS = ("character", "options", "defaults", "rcfile", "descriptions", "data_files", *GAME_SWITCHES)
TASK_FACTS = ("task", "penalty_mode", "penalty_step", "penalty_time", "allow_all_yn_questions", "allow_all_modes")


class Recording(NamedTuple):
    engine: str
    setup: Setup
    wizkit: str
    seeds: Seeds
    frozen_steps: int
    stream: int
    keys: bytes
    reseeds: tuple[tuple[int, Seeds], ...]  # each with the number of keys before it
    digest: str | None  # of the final frame, unless there was a fault
    fault: str | None


def encode(recording: Recording) -> bytes:
    config, rules, observation_keys, _ = recording.setup
    game = {name: getattr(config, name) for name in GAME_FACTS}
    game["data_files"] = {name: base64.b64encode(data).decode() for name, data in config.data_files}
    facts = {
        "engine": recording.engine,
        "game": game,
        "task": {name: getattr(rules, name) for name in TASK_FACTS},
        "observation_keys": observation_keys,
        "wizkit": recording.wizkit,
        "seeds": dataclasses.asdict(recording.seeds),
        "frozen_steps": recording.frozen_steps,
        "stream": recording.stream,
        "reseeds": [[position, dataclasses.asdict(seeds)] for position, seeds in recording.reseeds],
        "digest": recording.digest,
        "fault": recording.fault,
    }
    inflated = json.dumps(facts).encode() + b"\n" + recording.keys
    if len(recording.keys) > MAX_KEYS or len(inflated) > MAX_SIZE:
        raise ValueError(f"the episode is over a replay's limit of {MAX_KEYS:,} keys or {MAX_SIZE >> 20} MiB")
    body = zlib.compress(inflated)
    return HEADER.pack(MAGIC, VERSION, len(body), hashlib.sha256(body).digest()) + body


def decode(data: bytes) -> Recording:
    if len(data) > MAX_SIZE:
        raise ValueError(f"it is over the size limit of {MAX_SIZE >> 20} MiB")
    if not data.startswith(MAGIC):
        raise ValueError("it is not an nlewrap replay file, or its start is damaged")
    if len(data) < HEADER.size:
        raise ValueError("it is damaged: it is cut short")
    _, version, size, checksum = HEADER.unpack_from(data)
    if version != VERSION:
        raise ValueError(f"it has format version {version}, and this nlewrap reads {VERSION}: it is newer, or damaged")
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
        facts, _, keys = inflated.partition(b"\n")
        return _recording(json.loads(facts), keys)
    except (zlib.error, ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise ValueError(f"it is damaged: {problem[:300]}") from None


def _recording(facts: dict[str, Any], keys: bytes) -> Recording:
    """Anyone can write a file with a good checksum, so every value is checked."""
    integer("the number of keys", len(keys), 0, MAX_KEYS)
    game = facts["game"]
    character, rcfile, wizkit, engine = strings(
        "its texts", (game["character"], game["rcfile"], facts["wizkit"], facts["engine"])
    )
    integer("the length of the wizkit", len(wizkit), 0, MAX_WIZKIT_LENGTH)
    config = Config(
        character=str(_character.parse(character)),
        options=strings("options", game["options"]),
        defaults=strings("defaults", game["defaults"]),
        rcfile=rcfile,
        descriptions=game["descriptions"],
        data_files=tuple(
            (name, base64.b64decode(data, validate=True)) for name, data in sorted(game["data_files"].items())
        ),
        fast_paths=fast_paths_in_use(),
        **{name: bool(game[name]) for name in GAME_SWITCHES},
    )
    observation_keys = _checked_keys(facts["observation_keys"])
    if not config.terminal and any(_FIELDS[key].needs_terminal for key in observation_keys):
        raise ValueError("it has tty_* keys and no terminal")
    rules = Rules(**{name: facts["task"][name] for name in TASK_FACTS})
    reseeds: list[tuple[int, Seeds]] = []
    for position, seeds in facts["reseeds"]:
        reseeds.append(
            (
                integer("a reseed's position", position, reseeds[-1][0] if reseeds else 0, len(keys)),
                Seeds(**seeds),
            )
        )
    fault = None if facts["fault"] is None else str(facts["fault"])
    return Recording(
        engine=engine,
        setup=Setup(config, rules, observation_keys),
        wizkit=wizkit,
        seeds=Seeds(**facts["seeds"]),
        frozen_steps=integer("frozen_steps", facts["frozen_steps"], 0, 2**62),
        stream=integer("stream", facts["stream"], 0, 2**64 - 1),
        keys=keys,
        reseeds=tuple(reseeds),
        digest=str(facts["digest"]) if fault is None else None,
        fault=fault,
    )


def write_atomically(path: StrPath, data: bytes) -> None:
    """Whatever fails, a file that was there stays whole."""
    target = Path(path).expanduser().resolve()  # a link stays a link
    if target.exists() and not target.is_file():
        raise ValueError(f"can't save to {os.fspath(path)}: it is not a regular file")
    partial = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with open(partial, "xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        partial.unlink(missing_ok=True)
