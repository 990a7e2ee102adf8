"""Random rules give what the plain evaluator does, also after a snapshot, a pickle or a replay."""

import functools
import pickle

import gymnasium as gym
import numpy as np
import plain_rules
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nlewrap
from nlewrap.rules import Rules

ID, SEED = "nlewrap/NetHackScore-v0", 3
PRAY = int(nlewrap.nethack.Command.PRAY)


def wander(seed, count):
    return np.random.default_rng(seed).choice(list(b"hjklyubnHJKLs"), count).tolist()


# One hero changes level, maps it, drops things and comes back. The other prays until that is fatal.
GAMES = {
    "travels": (
        {"wizard": True, "allow_all_modes": True, "allow_all_yn_questions": True},
        [*wander(0, 12), *b"\x1b\x163\r\x1b\x06\x1bdb\x1b", *wander(1, 12), *b"\x1b\x1b\x161\r\x1b", *wander(2, 12)],
    ),
    "dies": ({}, [*wander(3, 25), *[PRAY, ord("y")] * 60]),
}


def arguments(game, **more):
    return {"actions": range(256), "observation_keys": ("blstats",), **GAMES[game][0], **more}


@functools.cache
def frames_of(game):
    with gym.make(ID, **arguments(game)) as env:
        return plain_rules.record(env, SEED, GAMES[game][1])


def term(expression):
    return eval(expression, dict(vars(nlewrap.rules)))


CELLS = ["chars('.')", "chars('df#-')", "glyphs(range(381, 762))", "glyphs([2359, 2378])", "described('wall')"]
LEAVES = [
    *(f"stat({name!r})" for name in ("x", "y", "hp", "depth", "time", "score", "xp")),
    *("explored", "nutrition", "on_stairs_down", "key", "steps", "task_reward", "game_over", "in_play"),
    *("pressed('y')", "message('You', 'wall')", "message('pray?')", "top_line('o')", "carrying('+')"),
    *(f"{function}({cells})" for function in ("count", "adjacent") for cells in CELLS),
    *("count(chars('.@'), on=chars('.'))", "shows(chars('.'), stat('x') + 1, stat('y') - steps / 8)"),
    "at(previous(stat('x')), first(stat('y')))",
]
UNARY = ["-{}", "~{}", *(f"{name}({{}})" for name in "abs change gain once ever total previous first".split())]  # noqa: SIM905
BINARY = [
    *(f"({{}} {symbol} {{}})" for symbol in "+ - * / < <= > >= == != & |".split()),  # noqa: SIM905
    *("minimum({}, {})", "maximum({}, {})"),
]


def _combined(terms):
    either = terms | st.sampled_from(["0", "1", "3", "0.1", "-2.5"])
    return st.one_of(
        st.builds(str.format, st.sampled_from(UNARY), terms),
        st.builds(str.format, st.sampled_from(BINARY), terms, either),
        st.builds(str.format, st.sampled_from(BINARY), either, terms),
        st.builds("where({}, {}, {})".format, terms, either, either),
        st.lists(terms, min_size=2, max_size=3).map(lambda events: f"sequence({', '.join(events)})"),
    )


EXPRESSIONS = st.recursive(st.sampled_from(LEAVES), _combined, max_leaves=8)
quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)


def keys_of(game):
    return [frame.key for frame in frames_of(game)[1:]]


def rewards(env, keys):
    return [env.step(key)[1] for key in keys]


def test_the_games_have_what_the_other_tests_count_on():
    depths = plain_rules.evaluate("stat('depth')", frames_of("travels"))
    assert (depths[0], max(depths), depths[-1]) == (1, 3, 1)
    assert frames_of("dies")[-1].game_over
    for leaf in set(LEAVES) - {"on_stairs_down"}:
        assert any(any(plain_rules.evaluate(leaf, frames_of(game))) for game in GAMES), leaf


@pytest.mark.parametrize("game", GAMES)
def test_each_term_in_a_first_and_a_second_episode(game):
    operators = [form.format("change(stat('x'))", "change(stat('y'))") for form in UNARY + BINARY]
    for expression in [*LEAVES, *operators, "sequence(steps, change(stat('x')), change(stat('x')))"]:
        with gym.make(ID, **arguments(game, rules=Rules(term(expression)))) as env:
            for _ in range(2):
                env.reset(seed=SEED)
                assert rewards(env, keys_of(game)) == plain_rules.evaluate(expression, frames_of(game)), expression


@quick
@given(st.sampled_from(list(GAMES)), EXPRESSIONS, st.integers(0, 30))
def test_rewards_across_snapshots_pickles_and_replays(game, expression, cut):
    keys, expected = keys_of(game), plain_rules.evaluate(expression, frames_of(game))
    rules = Rules(term(expression))
    assert term(repr(rules)) == rules
    with gym.make(ID, **arguments(game, rules=rules)) as env:
        env.reset(seed=SEED)
        assert rewards(env, keys[:cut]) == expected[:cut]
        snapshot, pickled = env.unwrapped.snapshot(), pickle.dumps(env)
        assert rewards(env, keys[cut:]) == expected[cut:]
        replay = pickle.loads(pickle.dumps(env.unwrapped.snapshot().replay()))
        assert [frame.reward for frame in replay][1:] == expected
        for saved in (snapshot, replay.snapshot(cut)):
            env.unwrapped.restore(saved)
            assert rewards(env, keys[cut:]) == expected[cut:]
    with pickle.loads(pickled) as copy:
        assert rewards(copy, keys[cut:]) == expected[cut:]


@quick
@given(st.sampled_from(list(GAMES)), st.tuples(*[EXPRESSIONS] * 4), st.integers(0, 30))
def test_endings_and_parts_in_a_vector_env(game, expressions, quiet_steps):
    expressions = (*expressions[:2], *(f"{ending} & (steps > {quiet_steps})" for ending in expressions[2:]))
    a, b, success, failure = map(term, expressions)
    columns = [plain_rules.evaluate(expression, frames_of(game)) for expression in (*expressions, "game_over")]
    rules, keys = Rules({"a": a, "b": b}, success, failure), keys_of(game)
    envs = gym.make_vec(ID, 2, **arguments(game, rules=rules, max_episode_steps=len(keys), autoreset_mode="SameStep"))
    envs.reset(seed=[SEED, SEED])
    sums = np.zeros(2)
    for key, a, b, succeeds, fails, game_over in zip(keys, *columns, strict=True):
        _, reward, terminated, truncated, info = envs.step([key, key])
        sums += a, b
        assert reward.tolist() == [a + b] * 2
        assert terminated.tolist() == [bool(succeeds or fails or game_over)] * 2
        if terminated[0] or truncated[0]:
            break
    last = nlewrap.vector.info_row(info["final_info"], 1)
    assert last["end_status"] == (1 if fails or game_over else 2 if succeeds else -1)
    assert last["reward_parts"] == {"a": sums[0], "b": sums[1]}
    envs.close()
