"""The moves of many turns: where they go, and when they stop."""

import gymnasium as gym
import numpy as np
import pytest
from commanding import ID, KEYS, ROOM, Player, random_game

from nlewrap import nethack
from nlewrap.commands import Direction, Stop, Verb, command
from nlewrap.knowledge import Monster, Terrain

HALL = ["-" * 22, "|" + "." * 20 + "|", "-" * 22]
RING = ["-------", "|.....|", "|.|||.|", "|.....|", "-------"]
TWO_ROOMS = ["-----   -----", "|...+###+...|", "-----   -----"]
UNMAPPED = {"shape": {"flags": "hardfloor"}}


def test_go_to_takes_a_shortest_path():
    player = Player(RING)
    steps = player.obs["distances"][3 + player.corner[1], 5 + player.corner[0]]
    assert player.do(Verb.GO_TO, cell=(5, 3)) == Stop.DONE
    assert player.place == (5, 3)
    assert player.info["keys_pressed"] == player.info["turns_taken"] == steps == 5


@pytest.mark.parametrize(
    ("line", "stop", "x"),
    [
        ("OBJECT: ('%', \"apple\"), (6,1)", Stop.OBJECT, 6),
        ('TRAP: "falling rock", (6,1)', Stop.HURT, 6),
        ("MONSTER: ('F', \"red mold\"), (6,1), hostile", Stop.HOSTILE, 5),
    ],
)
@pytest.mark.parametrize("verb", [Verb.GO_TO, Verb.RUN])
def test_a_walk_stops_for_what_it_meets(verb, line, stop, x):
    player = Player(HALL, line, **UNMAPPED)
    assert player.do(verb, direction=Direction.E, cell=(20, 1)) == stop
    assert player.place == (x, 1)
    assert player.may_go_to(20, 1) == (stop != Stop.HOSTILE)


def test_a_walk_stops_when_a_hostile_comes_into_view():
    player = Player(
        ["-" * 12, "|" + "." * 10 + "|", *["---------|.|"] * 6], "MONSTER: ('F', \"red mold\"), (10,6), hostile"
    )
    assert player.do(Verb.GO_TO, cell=(10, 3)) == Stop.HOSTILE
    assert player.obs["monsters"][0, Monster.DISTANCE] > 3


def test_resting_stops_at_hunger_and_at_a_find():
    player = Player(ROOM)
    while player.do(Verb.REST) == Stop.DONE:
        assert player.info["turns_taken"] == 20
    assert player.info["stopped"] == Stop.HUNGER and "hungry" in player.said
    player = Player(["-----", "|...|", "-S---"], **UNMAPPED)
    while player.do(Verb.REST) == Stop.DONE:
        pass
    assert player.info["stopped"] == Stop.FOUND and player.may(Verb.OPEN)


def test_a_question_stops_a_walk():
    player = Player(HALL, "GOLD: 90000, (6,1)", options=("pettype:none",))
    assert player.do(Verb.GO_TO, cell=(20, 1)) == Stop.QUESTION and player.place == (6, 1)


def test_a_trap_is_crossed_only_if_there_is_no_way_round():
    around = Player(RING, 'TRAP: "board", (3,1)')
    assert around.do(Verb.GO_TO, cell=(5, 1)) == Stop.DONE and around.info["keys_pressed"] > 4
    assert Player(HALL, 'TRAP: "board", (3,1)').may_go_to(5, 1)
    grave = Player(HALL, 'TRAP: "polymorph", (3,1)')
    assert grave.may_go_to(3, 1) and not grave.may_go_to(4, 1)


def test_explore_opens_doors_and_is_masked_when_nothing_is_left():
    player = Player(
        TWO_ROOMS, "DOOR: closed, (4,1)", "DOOR: closed, (8,1)", "STAIR: (11,1), down", options=(), **UNMAPPED
    )
    assert not player.may(Verb.GO_DOWN)
    assert player.do(Verb.EXPLORE) == Stop.DONE
    assert player.may(Verb.GO_DOWN) and not player.may(Verb.EXPLORE)


def test_a_locked_door_is_tried_once_and_again_after_it_is_unlocked():
    player = Player(TWO_ROOMS, "DOOR: locked, (4,1)", "DOOR: closed, (8,1)", kit=["skeleton key"], **UNMAPPED)
    assert player.do(Verb.EXPLORE) == Stop.LOCKED
    assert player.place == (3, 1) and not player.may(Verb.EXPLORE)
    np.testing.assert_equal(list(player.env.snapshot().replay())[-1].obs, player.obs)
    player.do(Verb.APPLY, "key", Direction.E)
    player.do(Verb.CONFIRM)
    assert player.do(Verb.EXPLORE) == Stop.DONE and player.place[0] >= 7


def test_a_boulder_is_pushed_until_it_sticks():
    player = Player(HALL, "OBJECT: ('`', \"boulder\"), (3,1)")
    assert player.do(Verb.GO_TO, cell=(20, 1)) == Stop.BLOCKED
    assert player.place == (19, 1) and not player.may_go_to(20, 1)


def test_a_peaceful_is_passed_or_waited_for():
    sleeper = "MONSTER: ('F', \"red mold\"), (3,1), peaceful"
    player = Player(RING, sleeper)
    assert player.do(Verb.GO_TO, cell=(5, 1)) == Stop.DONE and player.place == (5, 1)
    player = Player(HALL, sleeper)
    assert player.do(Verb.GO_TO, cell=(5, 1)) == Stop.BLOCKED
    assert player.info["turns_taken"] > 3 and not player.may_go_to(5, 1)


def test_a_heavy_hero_learns_not_to_squeeze():
    rows = ["------", "|..|||", "|||..|", "------"]
    player = Player(rows, kit=["plate mail", "splint mail"])
    assert player.do(Verb.GO_TO, cell=(4, 2)) == Stop.BLOCKED and not player.may_go_to(4, 2)
    player.do(Verb.DROP, "plate")
    player.do(Verb.DROP, "splint")
    assert player.do(Verb.GO_TO, cell=(4, 2)) == Stop.DONE


def test_a_run_follows_a_corridor_to_its_fork():
    player = Player(["      ", " ###  ", "   #  ", "   #  ", " #####"])
    assert player.do(Verb.RUN, direction=Direction.E) == Stop.DONE
    assert player.place == (3, 4)


def test_a_long_walk_stops_at_the_limit_of_keys():
    rows = ["." * 60 if y % 2 == 0 else ("|" * 59 + "." if y % 4 == 1 else "." + "|" * 59) for y in range(13)]
    player = Player(rows, start=(1, 0))
    assert player.do(Verb.GO_TO, cell=(59, 12)) == Stop.LIMIT and player.info["keys_pressed"] == 256
    assert player.do(Verb.GO_TO, cell=(59, 12)) == Stop.DONE


@pytest.mark.parametrize("seed", range(6))
def test_exploring_real_levels_comes_to_an_end(seed):
    """With every monster out of the way, it sees all that is joined to the start by open ground."""
    player = Player(seed=seed, options=())
    for _ in range(400):
        foe = player.obs["monsters"][
            player.obs["monsters"][:, Monster.PRESENT] > player.obs["monsters"][:, Monster.PEACEFUL]
        ]
        if len(foe) and foe[0, Monster.DISTANCE] == 1:
            east, south = foe[0, [Monster.X, Monster.Y]] - player.place
            player.do(Verb.FIGHT, direction=Direction["N S"[south + 1].strip() + "W E"[east + 1].strip()])
        elif player.may(Verb.EXPLORE):
            player.do(Verb.EXPLORE)
            assert player.info["keys_pressed"]
        else:
            break
    assert not player.may(Verb.EXPLORE)
    unseen = np.lib.stride_tricks.sliding_window_view(np.pad(player.obs["terrain"] == Terrain.UNSEEN, 1), (3, 3)).any(
        (2, 3)
    )
    assert not (
        unseen & player.obs["cell_mask"] & np.isin(player.obs["terrain"], [Terrain.FLOOR, Terrain.CORRIDOR])
    ).any()
    if player.may(Verb.GO_DOWN):
        while player.do(Verb.GO_DOWN) not in (Stop.DONE, Stop.HOSTILE):
            pass
        assert player.obs["blstats"][nethack.NLE_BL_DEPTH] == 2 or player.info["stopped"] == Stop.HOSTILE


@pytest.mark.parametrize("seed", range(8))
def test_allowed_commands_press_keys_and_cells_are_within_reach(seed):
    for _, (obs, *_, info) in random_game(gym.make(ID, observation_keys=KEYS), seed, 200)[1:]:
        assert info["keys_pressed"] and not info["refused"]
        assert obs["question"][0] or not (obs["cell_mask"] & (obs["distances"] <= 0)).any()


@pytest.mark.parametrize("env_id", ["NetHackStaircase-v0", "MiniHack-Room-15x15-v0"])
def test_a_walk_stops_where_the_rules_end_the_episode(env_id):
    env = gym.make(f"nlewrap/{env_id}", actions="commands", character="val-hum-law-fem")
    for seed in range(20):
        (obs, info), terminated = env.reset(seed=seed), False
        while not terminated and len(
            verbs := [verb for verb in (Verb.GO_DOWN, Verb.EXPLORE) if obs["verb_mask"][verb]]
        ):
            obs, reward, terminated, _, info = env.step(command(verbs[0]))
        if terminated and not info["killer"]:
            break
    assert (info["end_status"], info["stopped"], info["depth"], reward) == (2, Stop.ENDED, 1, 1)


def test_a_new_condition_stops_a_move():
    player = Player(HALL, kit=[])
    player.press(b"#wizintrinsic\r")
    player.choose("vomiting")
    player.do(Verb.CONFIRM)
    while player.do(Verb.REST) == Stop.DONE:
        pass
    assert player.info["stopped"] == Stop.CONDITION and player.obs["blstats"][nethack.NLE_BL_CONDITION]


def test_going_down_says_when_it_cannot():
    player = Player(ROOM, "STAIR: (3,1), down", kit=["uncursed levitation boots"])
    player.do(Verb.WEAR, len(player.items) - 1)
    assert player.do(Verb.GO_DOWN) == Stop.BLOCKED and player.place == (3, 1)
