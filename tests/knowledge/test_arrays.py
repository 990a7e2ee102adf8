"""The keys as arrays: their names and bounds, their agreement however they are got, and their lack of effects."""

import collections
import pickle

import gymnasium as gym
import internals
import key_logs
import numpy as np
import pytest
import recorded_games
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import assert_same_frame, only
from random_play import ESCAPE, go_to_level, press, random_keys, wish
from screens import KNOWLEDGE, MAPS, rows
from worlds import STRONG, level, made, start, turned_into

import nlewrap
from nlewrap import nethack
from nlewrap._native import fields, lib
from nlewrap.dataset import ReplayDataset
from nlewrap.knowledge import Hero, Item, Monster, Skill, Spell, Terrain, Training, tokens
from nlewrap.views.crop import crop

SCORE = "nlewrap/NetHackScore-v0"
SPACE = gym.make(SCORE, observation_keys=KNOWLEDGE).observation_space
COLUMNS = {"monsters": Monster, "spells": Spell, "skills": Training, "hero": Hero}
COLUMNS |= dict.fromkeys(("inventory", "objects", "underfoot"), Item)


def test_the_enums_are_those_of_the_native_core():
    for key, columns in COLUMNS.items():
        assert [column.name.upper() for column in fields.FIELDS[key].columns] == [column.name for column in columns]
        assert list(columns) == list(range(SPACE[key].shape[-1]))
    assert [getattr(lib, f"NW_TERRAIN_{code.name}") for code in Terrain] == list(range(lib.NW_TERRAIN_COUNT))
    assert len(Skill) == len(SPACE["skills"].low)


def test_an_embeddings_size_can_be_read_from_the_space():
    assert SPACE["terrain_crop"].high.max() + 1 == len(Terrain)
    assert SPACE["monsters"].high[0, Monster.SPECIES] + 1 == nethack.NUMMONS
    assert SPACE["inventory"].high[0, [Item.KIND, Item.WORN]].tolist() == [nethack.NUM_OBJECTS - 1, 1]
    assert SPACE["hero"].high[[Hero.ROLE, Hero.RACE]].tolist() == [12, 4]
    envs = gym.make_vec(SCORE, 3, observation_keys=KNOWLEDGE)
    assert envs.observation_space == gym.vector.utils.batch_space(SPACE, 3)


def test_none_is_a_default():
    defaults = {*nlewrap.OBSERVATION_KEYS, *nethack.OBSERVATION_DESC, *gym.make(SCORE).observation_space}
    assert defaults.isdisjoint(KNOWLEDGE)


def assert_follows(name, every, steps):
    """Arrays that get only the changes, against whole ones from a game that has never been asked before."""
    log = key_logs.load(name)
    (game, obs), (unasked, _), (other, _) = log.start((*KNOWLEDGE, "blstats")), log.start(()), log.start(())
    for step, key in enumerate(log.keys[:steps]):
        ended = game.step(key)[1] | unasked.step(key)[1]
        if step % every == 0 or ended:
            other.restore(unasked.snapshot())
            before = internals.memory_hash(other)
            whole = other.observe(KNOWLEDGE)
            assert internals.memory_hash(other) == before
            assert_same_frame(only(obs, KNOWLEDGE), whole, f"at step {step}")
            assert all((whole[key] >= box.low).all() and (whole[key] <= box.high).all() for key, box in SPACE.items())
            assert obs["message_tokens"].tolist() == tokens(" ".join(game.messages)).tolist()
        if ended:
            break


@pytest.mark.parametrize("name", ["games/bot-22", "games/keyboard-201", "games/tour-105"])
def test_changes_add_up_to_the_whole(name):
    assert_follows(name, 5, 2500)


@pytest.mark.long
@pytest.mark.parametrize("name", key_logs.GAMES)
def test_changes_add_up_to_the_whole_in_every_recorded_game(name):
    assert_follows(name, 13 if "bot" in name else 3, None)


def test_observing_now_and_then_gives_what_selecting_does():
    (game, obs), (other, _) = (start(keys=keys, seed=5) for keys in (KNOWLEDGE, ("blstats",)))
    for step, key in enumerate(STRONG + b"".join(go_to_level(depth) + random_keys(depth, 150) for depth in (3, 6, 2))):
        if game.step(key)[1] | other.step(key)[1]:
            break
        if step % 23 == 0:
            assert_same_frame(other.observe(KNOWLEDGE), obs, f"at step {step}")
            assert_same_frame(game.observe(KNOWLEDGE), obs)
    assert step > 200


def test_before_play_all_is_unseen_and_empty():
    game = nlewrap.Game(KNOWLEDGE, character="unset")
    for _ in range(2):
        obs = game.reset(nlewrap.Seeds(1, 1))
        assert {key for key in KNOWLEDGE if obs[key].any()} <= {"distances", "distances_crop", "message_tokens"}
        assert (obs["distances"] == -1).all()
        assert press(game, b"yy" + ESCAPE * 3)["terrain"].any()


@pytest.mark.parametrize("env_id", [SCORE, "nlewrap/MiniHack-Room-5x5-v0"])
def test_crops_are_padded_as_unseen(env_id):
    env = gym.make(env_id, observation_keys=(*KNOWLEDGE, "blstats"), obs_crop_h=45, obs_crop_w=7, obs_crop_pad=2359)
    env.reset(seed=0)
    obs = env.step(1)[0]
    assert obs in env.observation_space
    for key in MAPS:
        expected = crop(obs[key], obs["blstats"], (45, 7), fill=-(key == "distances"))
        np.testing.assert_array_equal(obs[f"{key}_crop"], expected, strict=True)
    assert obs["visible_crop"][22, 3] == 1 and obs["distances_crop"][22, 3] == 0


@pytest.mark.parametrize("arguments", [{"copy": False, "num_threads": 2}, {"autoreset_mode": "SameStep"}])
def test_a_vector_env_gives_what_single_envs_do(arguments):
    shared = {"observation_keys": KNOWLEDGE, "max_episode_steps": 30, "character": "@"}
    ours = gym.make_vec(SCORE, 4, **shared, **arguments)
    modes = {"autoreset_mode": ours.metadata["autoreset_mode"]}
    theirs = gym.make_vec(SCORE, 4, vectorization_mode="sync", vector_kwargs=modes, **shared)
    assert_same_frame(ours.reset(seed=0)[0], dict(theirs.reset(seed=0)[0]))
    for actions in np.random.default_rng(0).integers(ours.single_action_space.n, size=(100, 4)):
        assert_same_frame(ours.step(actions)[0], dict(theirs.step(actions)[0]))


def test_the_collector_stores_what_the_policy_saw():
    seen = []

    def policy(obs, env_ids):
        seen.append({key: array[np.argsort(env_ids)].copy() for key, array in obs.items()})
        return obs["hero"][:, Hero.X] % 8 + 1

    envs = gym.make_vec(SCORE, 3, observation_keys=KNOWLEDGE, max_episode_steps=9)
    rollout = nlewrap.Collector(envs, policy, seed=0).collect(25)
    for key in KNOWLEDGE:
        np.testing.assert_array_equal(rollout.obs[key][:, :25], np.stack([one[key] for one in seen[:25]], axis=1))


def test_a_dataset_gives_them_whether_or_not_they_were_recorded(tmp_path):
    expected = recorded_games.record(tmp_path / "with", KNOWLEDGE, steps=60, obs_crop_h=5)
    recorded_games.record(tmp_path / "without", ("blstats",), steps=60, obs_crop_h=5)
    for folder in ("with", "without"):
        batches = ReplayDataset(tmp_path / folder, batch_size=2, seq_length=16, observation_keys=KNOWLEDGE)
        games = recorded_games.steps_by_game(batches)
        recorded_games.assert_same_games({gameid: only(games[gameid], KNOWLEDGE) for gameid in expected}, expected)


@key_logs.as_recorded
def test_a_replay_of_the_first_format_gives_them():
    replay = nlewrap.Replay.load(key_logs.FOLDER.parent / "version-1-x86_64.replay")
    *_, last = replay.frames((*KNOWLEDGE, "blstats"))
    x, y = last.obs["blstats"][:2]
    assert last.obs["visits"].sum() > last.obs["visits"][y, x] > 0 and rows(last.obs["inventory"])


# ---- Visits ----


def test_visits_count_the_steps_that_the_frames_show():
    log = key_logs.load("games/bot-22")
    game, obs = log.start(("hero", "blstats", "visits"))
    counted, last = collections.defaultdict(lambda: np.zeros((21, 79), int)), None
    for key in log.keys:
        where = tuple(obs["blstats"][[nethack.NLE_BL_DNUM, nethack.NLE_BL_DLEVEL]].tolist())
        place = where, obs["hero"][Hero.Y].item(), obs["hero"][Hero.X].item()
        if not game.prompt:
            counted[where][place[1:]] += place != last
            last = place
            assert (obs["visits"] >= np.minimum(counted[where], 255)).all()  # a run passes cells between frames
            assert obs["visits"][place[1:]] > 0
        if game.step(key)[1]:
            break


def row_of_visits(obs):
    y = obs["hero"][Hero.Y]
    assert obs["visits"].sum() == obs["visits"][y].sum()
    return np.trim_zeros(obs["visits"][y]).tolist()


def test_visits_count_each_cell_of_a_run_and_stop_at_255():
    game, obs = start(level())
    assert row_of_visits(press(game, b"ssk")) == [1]
    assert row_of_visits(press(game, b"Lh")) == [1] * 7 + [2, 1]
    assert row_of_visits(press(game, b"lh" * 300)) == [1] * 7 + [255, 255]
    game.reset(nlewrap.Seeds(1, 1))
    assert obs["visits"].sum() == 1


def test_a_level_keeps_its_visits_in_snapshots_and_starts():
    game, _ = start(keys=("blstats",))
    press(game, STRONG + b"lhjkhlkj")
    first = game.observe("visits")["visits"]
    press(game, go_to_level(2) + b"hlkj")
    away = game.snapshot()
    other, obs = start()
    for snapshot in (away, pickle.loads(pickle.dumps(away)), away):
        second = other.restore(snapshot)["visits"].copy()
        assert 1 < second.sum() <= 5
        for depth, before in ((1, first), (2, second)):
            arrived = press(other, go_to_level(depth))["visits"] - before
            assert arrived.sum() == arrived[obs["hero"][Hero.Y], obs["hero"][Hero.X]] == 1


def test_a_start_brings_its_visits_and_prayers():
    env = gym.make("nlewrap/NetHackChallenge-v0", observation_keys=("blstats",)).unwrapped
    env.reset(seed=1)
    for key in ESCAPE + b"lhjk\xf0y   ":
        env.step(env.actions.index(key))
    before, moment = env.observe("visits", "hero"), env.snapshot()
    assert before["hero"][Hero.PRAYERS] == 1 and 1 <= before["hero"][Hero.LAST_PRAYER] <= 5
    other = gym.make("nlewrap/NetHackChallenge-v0", observation_keys=("visits", "hero")).unwrapped
    other.set_starts([moment])
    assert_same_frame(other.reset(seed=2)[0], before)


def test_on_the_stairs_they_are_of_the_level_on_show():
    game, obs = start(keys=KNOWLEDGE, seed=3)
    press(game, b"\x06" + ESCAPE * 3 + b"\x14>." + ESCAPE * 9)
    before = {key: obs[key].copy() for key in KNOWLEDGE if key != "message_tokens"}
    game.step(ord(">"))
    assert game.prompt.kind == "more"
    assert_same_frame(only(obs, before), before)
    assert press(game, b" ")["visits"].sum() == 1


# ---- Distances ----

MAZE = """
    ------------
    |....|.....|
    |....+..P..|##
    |..-.|.PPP.+#
    |.-..|..L..|  .
    |..F.|.....|
    --+---------
      #
"""
DOORS = 'DOOR: open, (5,2)\nDOOR: closed, (11,3)\nDOOR: nodoor, (2,6)\nTRAP: "board", (3,1)\nOBJECT: "boulder", (4,2)'


def distances_by_walking(game, obs):
    """The fewest steps to each cell that the game itself lets the hero take."""
    here = lambda: tuple(obs["hero"][[Hero.Y, Hero.X]].tolist())  # noqa: E731
    found, queue = np.full((21, 79), -1), collections.deque([(game.snapshot(), 0)])
    terrain = obs["terrain"].copy()
    found[here()] = 0
    while queue:
        snapshot, steps = queue.popleft()
        for key, (south, east) in zip(
            b"hjklyubn", [(0, -1), (1, 0), (-1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)], strict=True
        ):
            game.restore(snapshot)
            goal = here()[0] + south, here()[1] + east
            if found[goal] < 0 and terrain[goal] not in (Terrain.WATER, Terrain.LAVA):
                for _ in range(9):  # a door can take several pushes
                    if here() != goal:
                        press(game, bytes([key]) + ESCAPE * 2)
                if here() == goal:
                    found[goal] = steps + 1
                    queue.append((game.snapshot(), steps + 1))
    return found


@pytest.mark.parametrize("form", [None, "grid bug"])
def test_distances_are_the_steps_that_the_game_allows(form):
    doors = DOORS.rpartition("\n")[0].replace("closed", "open" if form else "closed")
    game, obs = start(level(doors, MAZE.replace("F", "|" if form else "F")), role="wiz")
    expected = press(game, b"\x06" + ESCAPE * 2 + (b"DA\r" + ESCAPE * 30 + turned_into(form) if form else b""))[
        "distances"
    ].copy()
    assert (expected >= 0).sum() > 35
    np.testing.assert_array_equal(expected, distances_by_walking(game, obs))


def test_distances_need_known_ground_and_follow_the_heros_state():
    game, obs = start(level(DOORS, MAZE), role="wiz")
    assert (obs["distances"][obs["terrain"] == Terrain.UNSEEN] == -1).all()
    seen = (obs["distances"] >= 0).sum()
    press(game, b"\x06" + ESCAPE * 2)
    water = obs["terrain"] == Terrain.WATER
    assert (obs["distances"] >= 0).sum() > seen and (obs["distances"][water] == -1).all()
    assert obs["distances"][obs["objects"][0, Item.Y], obs["objects"][0, Item.X]] > 0
    assert (press(game, made("levit"))["distances"][water] > 0).all()


def test_in_sokoban_boulders_are_in_the_way():
    game, obs = start()
    press(game, b"\x16?\r:*soko4*\r" + ESCAPE * 9)
    boulders = [row for row in rows(obs["objects"]) if row[Item.KIND] == 447][1:]  # the hero can land on one
    assert len(boulders) > 5 and {obs["distances"][row[Item.Y], row[Item.X]] for row in boulders} == {-1}


# ---- The rest ----


def test_the_ground_stays_under_what_covers_it():
    things = """
        FOUNTAIN: (3,1)
        OBJECT: "mace", (3,1)
        ALTAR: (5,1), law, altar
        MONSTER: ('F', "lichen"), (5,1), asleep
    """
    game, obs = start(level(things))
    x, y = obs["hero"][[Hero.X, Hero.Y]]
    assert obs["terrain"][y, x : x + 5 : 2].tolist() == [Terrain.STAIRS_UP, Terrain.FOUNTAIN, Terrain.ALTAR]
    assert obs["visible"].sum() == 55
    assert not press(game, made("blind"))["visible"].any()


def test_forgetting_reaches_the_arrays():
    game, obs = start(role="wiz")
    press(game, b"\x06" + ESCAPE + wish("20 cursed scrolls of amnesia"))
    known, seen = obs["discoveries"].sum(), np.count_nonzero(obs["terrain"])
    letter = obs["inv_letters"][len(rows(obs["inventory"])) - 1 :][:1].tobytes()
    for _ in range(20):
        press(game, b"r" + letter + ESCAPE * 5)
        assert_same_frame(only(obs, KNOWLEDGE), pickle.loads(pickle.dumps(game)).observe(KNOWLEDGE))
    assert obs["discoveries"].sum() < known and np.count_nonzero(obs["terrain"]) < seen


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("abcXYZ019", min_size=1), max_size=40), st.sampled_from([" ", "-", "\n", "é", "'\0"]))
def test_tokens(words, gap):
    def fnv(word):
        value = 2166136261
        for byte in word.lower().encode():
            value = (value ^ byte) * 16777619 % 2**32
        return 1 + value % 4095

    assert tokens(gap.join(words)).tolist() == ([*map(fnv, words)] + [0] * 32)[:32]


def test_tokens_takes_only_text():
    assert tokens(b"You hit!").tolist() == tokens("you HIT").tolist()
    with pytest.raises(TypeError, match="not list"):
        tokens(["You hit!"])
