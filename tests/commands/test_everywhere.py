"""Commands through the vector env, replays, rules, starts, the collector and MiniHack."""

import importlib.util
import pickle
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from commanding import ID, ROOM, Player, random_game, staying_in

import nlewrap
from nlewrap import rules as r
from nlewrap.commands import COMMAND_KEYS, SIZES, Direction, Stop, Verb, command, sample
from nlewrap.dataset import ReplayDataset
from nlewrap.env.commands import NetHackCommands
from nlewrap.knowledge import Item

INFO_KEYS = ("refused", "stopped", "keys_pressed", "turns_taken", "score")


def policy(obs, env_ids):
    """Its draws depend only on the frame, so that any schedule plays the same games."""
    rows = [{key: array[row] for key, array in obs.items()} for row in range(len(env_ids))]
    return np.array([staying_in(row, int(row["blstats"].sum() + row["message_tokens"].sum())) for row in rows])


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"copy": False},
        {"infos": "numeric"},
        {"judge": lambda obs, rewards, ids: (rewards, np.zeros(len(ids), bool))},
    ],
)
def test_a_vector_env_plays_as_single_envs_do(arguments):
    envs, singles = gym.make_vec(ID, 3, num_threads=2, **arguments), [gym.make(ID) for _ in range(3)]
    assert envs.single_action_space == singles[0].action_space == gym.spaces.MultiDiscrete(list(SIZES))
    assert envs.action_space == gym.vector.utils.batch_space(envs.single_action_space, 3)
    (obs, _), rng, over = envs.reset(seed=0), np.random.default_rng(0), [False] * 3
    for seed, env in enumerate(singles):
        env.reset(seed=seed)
    for step in range(150):
        actions = envs.action_space.sample() if step % 5 == 0 else sample(obs, rng)
        obs, rewards, terminated, _, info = envs.step(actions.tolist() if step % 2 else actions)
        for row, env in enumerate(singles):
            own, *rest = env.reset() if over[row] else env.step(actions[row])
            np.testing.assert_equal(own, {key: array[row] for key, array in obs.items()})
            assert [rest[-1][key] for key in INFO_KEYS] == [info[key][row] for key in INFO_KEYS]
            assert over[row] or rest[0] == rewards[row]
            over[row] = terminated[row]


def test_one_malformed_command_steps_no_env():
    envs = gym.make_vec(ID, 2)
    envs.reset(seed=0)
    with pytest.raises(ValueError, match="env 1: its direction must be from 0 to 10"):
        envs.step(np.array([command(Verb.WAIT), [0, 0, 11, 0]]))
    with pytest.raises(ValueError, match=r"shape \(2, 4\)"):
        envs.step(np.zeros(2, int))
    assert [len(one.replay().keys) for one in envs.snapshot()] == [0, 0]
    assert envs.step([command(Verb.WAIT), "a line"])[4]["refused"].tolist() == [False, True]


@pytest.mark.parametrize("batch_size", [None, 2])
def test_the_collector_and_evaluate_play_the_single_envs_games(batch_size):
    outcomes = nlewrap.evaluate(ID, policy, range(4), 4, max_episode_steps=30)
    collector = nlewrap.Collector(gym.make_vec(ID, 4, batch_size=batch_size, max_episode_steps=30), policy, seed=0)
    rollout = collector.collect(30)
    assert rollout.actions.shape == (4, 30, 4)
    for outcome, actions, length in zip(outcomes, rollout.actions, rollout.lengths, strict=True):
        length = min(length, outcome.length)
        assert outcome.length <= 30
        np.testing.assert_array_equal(outcome.replay.actions[:length], actions[:length])


@pytest.mark.parametrize("seed", range(5))
def test_a_replay_gives_every_frame_again(seed, tmp_path):
    env = gym.make(ID, texts=["x", "Croesus"])
    played = random_game(env, seed, 300)
    env.unwrapped.snapshot().save(tmp_path / "game")
    replay = nlewrap.Replay.load(tmp_path / "game")
    np.testing.assert_array_equal(replay.actions, [action for action, _ in played[1:]])
    for frame, (_, step) in zip(replay, played, strict=True):
        np.testing.assert_equal(frame.obs, step[0])
        assert len(step) == 2 or frame.reward == step[1]


def test_a_replay_plays_from_its_keys():
    """With other commands beside the same keys, it is the same game."""
    env = gym.make(ID)
    played = random_game(env, 0, 50)
    replay = env.unwrapped.snapshot().replay()
    history = replay._history
    other = type(replay)._of(history._replace(inputs=history.inputs._replace(codes=bytes(len(history.inputs.codes)))))
    assert not other.actions.any()
    np.testing.assert_equal(list(other)[-1].obs, played[-1][1][0])


def test_copies_snapshots_and_starts_go_on_alike():
    env = gym.make(ID, texts=["x"]).unwrapped
    obs = random_game(env, 3, 40)[-1][1][0]
    snapshot, copy, rng = env.snapshot(), pickle.loads(pickle.dumps(env)), np.random.default_rng(0)
    restored = gym.make(ID, texts=["x"]).unwrapped
    np.testing.assert_equal(restored.restore(pickle.loads(pickle.dumps(snapshot))), obs)
    for _ in range(30):
        step = env.step(action := staying_in(obs, rng))
        np.testing.assert_equal([copy.step(action), restored.step(action)], [step, step])
        obs = step[0]
    with pytest.raises(ValueError, match='actions="commands"'):
        gym.make("nlewrap/NetHackChallenge-v0").unwrapped.restore(snapshot)
    env.reset(seed=0, options={"start": snapshot})
    obs = env.step(command(Verb.REST))[0]
    np.testing.assert_equal(list(pickle.loads(pickle.dumps(env.snapshot().replay())))[-1].obs, obs)
    with pytest.raises(ValueError, match="began from a snapshot"):
        _ = env.snapshot().replay().keystrokes


def test_a_start_of_keys_has_its_text_read_and_its_question_left():
    with nlewrap.Game(character="wiz") as game:
        game.reset(nlewrap.Seeds(1, 1))
        for key in b"  \x1bi":
            game.step(key)
        at_text = game.snapshot()
        for key in b"\x1bd":
            game.step(key)
        env = gym.make(ID).unwrapped
        assert env.reset(options={"start": game.snapshot()})[0]["verb_mask"][Verb.CHOOSE]
        assert env.reset(options={"start": at_text})[0]["verb_mask"][Verb.MOVE]


def test_data_sets_have_the_commands(tmp_path):
    envs, rng = gym.make_vec(ID, 1, record=tmp_path, max_episode_steps=20), np.random.default_rng(0)
    obs, given = envs.reset(seed=0)[0], []
    for _ in range(20):
        given.append((obs["verb_mask"][0], (actions := staying_in(obs, rng))[0]))
        obs = envs.step(actions)[0]
    envs.close()
    (batch,) = ReplayDataset(tmp_path, batch_size=1, seq_length=20)
    np.testing.assert_equal(list(zip(batch["verb_mask"][0], batch["actions"][0], strict=True)), given)


def test_a_replay_of_keys_has_the_index_that_was_given():
    env = gym.make("nlewrap/NetHackScore-v0", actions=[115, 106, 115]).unwrapped
    env.reset(seed=0)
    for action in (2, 0, 1, b"js"):
        env.step(action)
    env.nethack.step(115)
    assert pickle.loads(pickle.dumps(env.snapshot().replay())).actions.tolist() == [2, 0, 1, 0, -1]


def test_rules_and_limits_count_commands():
    player = Player(ROOM, rules=r.Rules(r.change(r.stat("time")) + 100 * (r.verb == Verb.REST)), max_episode_steps=2)
    player.do(Verb.REST)
    assert (player.reward, player.truncated) == (120, False)
    player.do(Verb.WAIT)
    assert (player.reward, player.truncated) == (1, True)


def test_a_subclass_is_given_the_command():
    class Resting(NetHackCommands):
        def _reward_fn(self, before, action, now, status):
            return float(action[0] == Verb.REST)

    env = Resting()
    env.reset(seed=0)
    assert [env.step(command(verb))[1] for verb in (Verb.REST, Verb.WAIT)] == [1, 0]


@pytest.mark.parametrize(
    "env_id",
    [
        "NetHack-v0",
        "NetHackChallenge-v0",
        "MiniHack-Quest-Easy-v0",
        "MiniHack-KeyRoom-S5-v0",
        "MiniHack-WoD-Easy-Restricted-v0",
    ],
)
def test_any_id_takes_commands(env_id):
    env = gym.make(f"nlewrap/{env_id}", actions="commands")
    assert env.observation_space.keys() == {*gym.make(f"nlewrap/{env_id}").observation_space, *COMMAND_KEYS}
    played = random_game(env, 0, 40)
    assert played[-1][1][0] in env.observation_space
    assert [frame.reward for frame in env.unwrapped.snapshot().replay()][1:] == [step[1] for _, step in played[1:]]


@pytest.mark.parametrize(("task", "verb"), [("Pray", Verb.PRAY), ("Sink", Verb.QUAFF_HERE), ("Eat", Verb.EAT)])
@pytest.mark.parametrize("in_python", [False, True])
def test_minihacks_events_see_commands(task, verb, in_python):
    env = gym.make(
        f"nlewrap/MiniHack-{task}-Fixed-v0",
        actions="commands",
        include_alignment_blstats=not in_python,
        autopickup=False,
    )
    obs, _ = env.reset(seed=0)
    assert not env.step(command(Verb.SEARCH))[2]
    (y, x), *_ = np.argwhere(np.isin(obs["chars"], list(b"_#%")))
    obs = env.step(command(Verb.GO_TO, cell=(x, y)))[0]
    _, reward, terminated, _, _ = env.step(command(Verb.EAT_HERE if verb == Verb.EAT else verb))
    assert terminated and reward == 1


def test_the_flat_mask_has_each_part():
    envs = gym.make_vec(ID, 2)
    obs, _ = envs.reset(seed=0)
    verbs, choices, ways, cells = np.split(envs.action_mask(), np.cumsum(SIZES)[:-1], axis=1)
    np.testing.assert_equal((verbs, cells), (obs["verb_mask"], obs["cell_mask"].reshape(2, -1)))
    np.testing.assert_array_equal(choices, obs["inventory"][..., Item.PRESENT])
    assert ways[:, Direction.N].all()
    assert envs.step([command(Verb.NAME)] * 2)[4]["stopped"].tolist() == [Stop.QUESTION] * 2
    assert all(part.any(1).all() for part in np.split(envs.action_mask(), np.cumsum(SIZES)[:-1], axis=1))
    assert envs.get_questions()[0].options


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [({"texts": ["a\n"]}, "printable"), ({"texts": ["x"] * 56}, "limit"), ({"actions": "comands"}, "commands")],
)
def test_bad_arguments(arguments, problem):
    with pytest.raises((ValueError, TypeError), match=problem):
        gym.make(ID, **arguments)
    with pytest.raises(ValueError, match="texts would do nothing"):
        gym.make("nlewrap/NetHackScore-v0", texts=["x"])


def test_the_bot_gets_on():
    spec = importlib.util.spec_from_file_location("bot", Path(__file__).parents[2] / "examples" / "bot.py")
    spec.loader.exec_module(bot := importlib.util.module_from_spec(spec))
    outcomes = nlewrap.evaluate(ID, bot.Bot(8), range(8), 8, observation_keys=bot.KEYS, max_episode_steps=400)
    assert np.median([one.info["score"] for one in outcomes]) > 150
    assert max(one.info["deepest_level"] for one in outcomes) > 2
