"""Each kind of MiniHack task can be stated in rules. A wizard's wishes stand in for the levels."""

import gymnasium as gym
import pytest

from nlewrap import nethack
from nlewrap import rules as r
from nlewrap.rules import Rules

PRAY = chr(nethack.Command.PRAY)
SUCCESS, DEATH, RUNNING = 2, 1, 0
SEED = 3


def wish(thing):
    return f"\x17{thing}\r\x1b"


def play(rules, keys):
    """The rewards that are not 0, and the last status. The hero starts with free floor to the east."""
    settings = {"wizard": True, "allow_all_modes": True, "allow_all_yn_questions": True, "spawn_monsters": False}
    options = ("pettype:none", "!autopickup", "!legacy")
    with gym.make("nlewrap/NetHackScore-v0", actions=range(256), options=options, rules=rules, **settings) as env:
        obs, _ = env.reset(seed=SEED)
        x, y = obs["blstats"][:2]
        assert obs["chars"][y, x : x + 5].tobytes() == b"@...."
        rewards = []
        for key in keys:
            _, reward, terminated, _, info = env.step(ord(key))
            rewards += [round(reward, 9)] if reward else []
            if terminated:
                break
        return rewards, info["end_status"]


def test_the_stairs():
    rules = Rules(r.succeeded, r.on_stairs_down)
    assert play(rules, "l") == ([], RUNNING)
    # Map the level, and teleport to its staircase down.
    assert play(rules, "\x06\x1b\x14\x1b\x14 >.") == ([1], SUCCESS)


def test_events_that_repeat_are_required_or_suffice():
    looks, drops, waits = r.top_line("staircase up"), r.top_line("You drop"), r.top_line("Never mind", "what for")
    rules = Rules(0.5 * waits + r.once(looks) + 2 * r.once(drops), (r.ever(looks) & r.ever(drops)) | r.top_line("pray"))
    assert play(rules, "d\x1bd\x1b::dc") == ([0.5, 0.5, 1, 2], SUCCESS)
    assert play(rules, PRAY) == ([], SUCCESS)


def test_a_key_while_no_description_has_a_word_and_then_yes():
    armed = r.pressed(PRAY) & (r.count(r.described("altar")) == 0)
    rules = Rules(r.succeeded, r.previous(armed) & r.pressed("y"))
    altar = "l" + wish("altar")
    assert play(rules, f"{altar}l{PRAY}y") == ([], RUNNING)
    assert play(rules, f"{altar}lh{PRAY}n") == ([], RUNNING)
    assert play(rules, f"{altar}lh{PRAY}y") == ([1], SUCCESS)


def test_applying_a_carried_key_beside_something():
    rules = Rules(r.pressed("a") & r.carrying("key") & r.adjacent(r.described("fountain")))
    assert play(rules, f"l{wish('fountain')}la\x1b{wish('skeleton key')}a\x1bla\x1b") == ([1], RUNNING)


def test_pits_that_are_filled():
    pits = r.count(r.chars("^"))
    rules = Rules(-0.1 * r.change(pits), r.sequence(pits, pits == 0))
    setup = f"ll{wish('pit')}h\x05{wish('boulder')}h"  # control-E reveals the pit
    assert play(rules, f"{setup}l") == ([-0.1, 0.1], SUCCESS)


def test_boulders_on_the_first_frames_targets():
    floor, boulder = r.chars("."), r.chars("`")
    covered = r.count(boulder, on=floor)
    rules = Rules(0.1 * r.change(covered), (covered == 2) & (covered == r.count(boulder)))
    # The first lies where the hero began, which showed no floor.
    assert play(rules, f"{wish('boulder')}l{wish('boulder')}l") == ([0.1], RUNNING)
    assert play(rules, f"l{wish('boulder')}l{wish('boulder')}l") == ([0.1, 0.1], SUCCESS)


def test_coordinates_in_a_sequence():
    x, y = r.first(r.stat("x")), r.first(r.stat("y"))
    rules = Rules(r.succeeded, r.sequence(r.at(x + 2, y), r.at(x + 1, y), r.at(x + 3, y)))
    assert play(rules, "lll") == ([], RUNNING)
    assert play(rules, "llhll") == ([1], SUCCESS)


@pytest.mark.parametrize("name", ["altar", "fountain", "sink", "throne"])
def test_standing_on_a_feature(name):
    assert play(Rules(r.underfoot(r.terrain(name))), f"l{wish(name)}lhl") == ([1, 1, 1], RUNNING)


def test_lava():
    lava = r.terrain("lava")
    flying = wish("blessed potion of levitation") + "qj\x1b"
    keys = f"l{flying}{wish('lava')}lh"
    assert play(Rules(r.adjacent(lava), failure=r.sequence(r.adjacent(lava), r.underfoot(lava))), keys) == ([1], DEATH)
