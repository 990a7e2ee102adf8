"""At the --More-- of a change of level, `underfoot` reads the level on show."""

import hashlib
import json
import struct
import zlib

import key_logs
from random_play import ESCAPE, TO_FIRST_TURN

import nlewrap
from nlewrap.rules import Rules, terrain, underfoot


def as_format_2(path):
    line, _, sections = zlib.decompress(path.read_bytes()[48:]).partition(b"\n")
    facts = json.loads(line)
    del facts["task"]["feels_next_level"], facts["sections"]["leading_keys"], facts["sections"]["leading_sizes"]
    body = zlib.compress(json.dumps(facts).encode() + b"\n" + sections)
    path.write_bytes(b"NLEWRAP\n" + struct.pack("<II", 2, len(body)) + hashlib.sha256(body).digest() + body)


@key_logs.as_recorded
def test_older_replays_pay_what_they_did(tmp_path):
    rules, path = Rules(reward=underfoot(terrain("staircase down"))), tmp_path / "stairs.replay"
    settings = {"wizard": True, "allow_all_modes": True, "actions": range(256), "observation_keys": ["blstats"]}
    env = nlewrap.env.tasks.NetHackScore(rules=rules, **settings)
    env.reset(options={"seeds": nlewrap.Seeds(3, 3)})
    rewards = [env.step(key)[1] for key in TO_FIRST_TURN + b"\x06" + ESCAPE * 3 + b"\x14>." + ESCAPE * 9 + b">"]
    assert (env.prompt.kind, rewards[-2:]) == ("more", [1, 1])
    env.snapshot().save(path)
    assert [frame.reward for frame in nlewrap.Replay.load(path)][-2:] == [1, 1]
    as_format_2(path)
    assert [frame.reward for frame in nlewrap.Replay.load(path)][-2:] == [1, 0]
    env.restore(nlewrap.Snapshot.load(path))
    assert env.step(ord("x"))[1] == 1
