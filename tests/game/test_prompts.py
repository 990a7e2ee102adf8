"""Prompts, messages and action masks, as an agent meets them."""

import gymnasium as gym
import internals
import numpy as np
import pytest

import nlewrap
from nlewrap.nethack import NETHACKOPTIONS, C, M

ESC = "\x1b"
PRAY, WISH = chr(M("p")), chr(C("w"))


def start(keys="", character="val-dwa-law-fem", extra=(), **settings):
    game = nlewrap.Game(("blstats", "message"), character, (*extra, *NETHACKOPTIONS), **settings)
    game.reset(nlewrap.Seeds(1, 2))
    return press(game, ESC * 3 + keys)


def press(game, keys):
    for key in keys:
        game.step(ord(key))
    return game


def with_many_darts():
    game = start(wizard=True)
    for number in range(48):
        press(game, f"{WISH}cursed dart named {number:z>60}\r{ESC}")
    return game


def choices(prompt):
    return {chr(one.key): one.text for one in prompt.choices}


def allowed(game):
    return set(map(chr, np.flatnonzero(game.action_mask())))


def test_no_prompt():
    game = start()
    assert game.prompt is None
    assert game.action_mask().tolist() == [True] * 256


def test_yes_no():
    game = start(PRAY)
    prompt = game.prompt
    assert (prompt.kind, prompt.text, prompt.default) == ("yes_no", "Are you sure you want to pray?", ord("n"))
    assert choices(prompt) == {"y": "yes", "n": "no"}
    assert allowed(game) == set("yn \r\n\0" + ESC)
    assert press(game, "x").prompt == prompt
    assert press(game, "n").prompt is None


def test_item_ranges_are_expanded_and_named():
    game = start("d", "tou-hum-neu-mal")
    inventory = game.observe("inv_letters", "inv_strs")
    rows = zip(inventory["inv_letters"], inventory["inv_strs"], strict=True)
    assert game.prompt.kind == "item"
    assert "[$a-" in game.prompt.text
    assert choices(game.prompt) == {
        chr(letter): name.tobytes().rstrip(b"\0").decode() for letter, name in rows if letter
    }


def test_item_with_bare_hands_a_count_or_no_suggestion():
    assert list(choices(start("w").prompt)) == ["-", "a", "b"]
    assert start("d1").prompt == start("d").prompt
    prompt = start("t", "mon-hum-neu-mal").prompt
    assert prompt.text.endswith("[*]")
    assert set("abcd") <= set(choices(prompt))


@pytest.mark.parametrize(("extra", "kick", "north"), [((), chr(C("d")), "k"), (("number_pad:1",), "k", "8")])
def test_direction_follows_the_key_bindings(extra, kick, north):
    game = start(kick, extra=extra)
    assert (game.prompt.kind, len(game.prompt.choices), choices(game.prompt)[north]) == ("direction", 11, "north")
    assert press(game, ESC).prompt is None


def test_position():
    game = start("_")
    while game.prompt.kind == "more":
        press(game, " ")
    x, y = game.observe("blstats")["blstats"][:2]
    controls = {one.text: chr(one.key) for one in game.prompt.controls}
    assert press(game, controls["to self"]).prompt.cursor == (x, y)
    assert press(game, controls["west"]).prompt.cursor == (x - 1, y)
    assert press(game, chr(game.prompt.choices[0].key)).prompt is None


def test_text_entry_commands_and_menu_search():
    game = start("E- El")
    assert (game.prompt.kind, game.prompt.typed) == ("text_entry", "El")
    assert (start("#pra").prompt.text, start("#pra").prompt.typed) == ("#", "pray")
    game = start("Da\r:dagger")
    assert (game.prompt.kind, game.prompt.text) == ("text_entry", "Search for:")
    assert [chr(one.key) for one in press(game, "\r").prompt.choices if one.selected] == ["b"]


def test_menu_of_many_pages():
    game = press(with_many_darts(), f"DA\r{ESC},")
    first = game.prompt
    assert (first.kind, first.page, first.max_choices) == ("menu", 0, None)
    assert len({one.page for one in first.choices}) > 2
    assert len({one.key for one in first.choices}) < len(first.choices)
    wanted = next(one for one in first.choices if one.page == 2)
    after = press(game, ">>" + chr(wanted.key)).prompt
    assert after.page == 2
    assert [one for one in after.choices if one.selected] == [wanted._replace(selected=True)]
    assert set(filter(str.isalpha, allowed(game))) == {chr(one.key) for one in after.choices if one.page == 2}


def test_menu_for_reading_and_text_window():
    game = start("i")
    assert (game.prompt.kind, game.prompt.max_choices) == ("menu", 0)
    assert "long sword" in choices(game.prompt)["a"]
    assert "a" not in allowed(game)
    for key in allowed(game):
        assert start("i" + key).prompt is None, key
    game = start(chr(C("x")))
    assert game.prompt.kind == "text_window"
    assert "Valkyrie" in game.prompt.text


def test_a_character_left_open_is_a_question():
    game = nlewrap.Game(("blstats",), "wiz")
    game.reset(nlewrap.Seeds(1, 2))
    assert (game.prompt.kind, list(choices(game.prompt))) == ("yes_no", list("ynaq"))
    assert press(game, "n").prompt.kind == "menu"


def test_messages_include_those_that_the_task_skipped():
    keys, seeds = (M("p"), ord("y"), ord("s")), nlewrap.Seeds(1, 2)
    env = gym.make("nlewrap/NetHackScore-v0", actions=keys, character="val-dwa-law-fem").unwrapped
    env.reset(options={"seeds": seeds})
    assert "welcome to NetHack" in env.messages[0]
    env.step(0)
    env.step(1)
    game = start(PRAY + "y")
    shown = game.messages
    assert game.prompt.kind == "more"
    assert game.prompt.text == "  ".join(shown)
    while game.prompt:
        shown += press(game, " ").messages
    assert env.messages == shown
    assert len(shown) > 2
    assert press(game, ESC).messages == []


def test_a_long_message_is_given_with_its_own_more():
    game = start("#" + "x" * 75 + "\r")
    assert (game.prompt.kind, game.messages) == ("more", ["x" * 75 + ": unknown extended command."])
    assert press(game, " ").messages == []


def test_the_last_step_has_the_death():
    env = gym.make("nlewrap/NetHackScore-v0", observation_keys=("blstats",), max_episode_steps=-1).unwrapped
    env.reset(seed=0)
    env.action_space.seed(0)
    while not env.step(env.action_space.sample())[2]:
        pass
    assert any("die" in message for message in env.messages)
    assert env.prompt is None


def test_too_many_messages_drop_the_oldest():
    dropped = press(with_many_darts(), "DA\r" + ESC).messages  # after Escape, the rest come with no --More--
    assert 4096 - 256 < sum(len(message) + 1 for message in dropped) <= 4096
    assert f"{47:z>60}" in dropped[-1]
    assert all(message.startswith("You drop") for message in dropped)


def test_before_reset_and_after_close():
    game = nlewrap.Game(("blstats",))
    for look in (lambda: game.prompt, lambda: game.messages, game.action_mask):
        with pytest.raises(nlewrap.ResetNeededError):
            look()
    game.close()
    with pytest.raises(nlewrap.CallOrderError, match="closed"):
        game.action_mask()


def test_after_a_fault():
    game = start("e")
    internals.inject(game, "abort")
    with pytest.raises(nlewrap.EngineError):
        game.step(0)
    assert (game.prompt, game.messages) == (None, [])


def test_a_mask_is_never_empty():
    env = gym.make("nlewrap/NetHackScore-v0", actions=(M("p"), ord("k"))).unwrapped
    env.reset(seed=0)
    env.step(0)
    assert env.prompt.kind == "yes_no"
    assert env.action_mask().tolist() == [True, True]


def test_vector_env_agrees_with_single_envs():
    settings = {"observation_keys": ("blstats",), "character": "tou-hum-neu-mal"}
    envs = gym.make_vec("nlewrap/NetHackChallenge-v0", 4, num_threads=2, **settings).unwrapped
    singles = [gym.make("nlewrap/NetHackChallenge-v0", **settings).unwrapped for _ in range(4)]
    envs.reset(seed=0)
    for seed, env in enumerate(singles):
        env.reset(seed=seed)
    random, kinds = np.random.default_rng(0), set()
    for _ in range(300):
        masks = envs.action_mask()
        np.testing.assert_array_equal(masks, [env.action_mask() for env in singles], strict=True)
        assert envs.prompts == [env.prompt for env in singles]
        assert envs.messages == [env.messages for env in singles]
        kinds |= {prompt.kind for prompt in envs.prompts if prompt}
        actions = [random.choice(np.flatnonzero(mask)) for mask in masks]
        envs.step(actions)
        if any([env.step(action)[2] for env, action in zip(singles, actions, strict=True)]):  # noqa: C419
            break
    assert len(kinds) >= 4


def test_vector_env_with_others_in_flight():
    envs = gym.make_vec("nlewrap/NetHackScore-v0", 4, batch_size=2).unwrapped
    with pytest.raises(nlewrap.ResetNeededError):
        envs.action_mask()
    envs.async_reset(seed=0)
    ids = envs.recv()[4]["env_id"]
    assert envs.action_mask(ids).shape == (2, envs.single_action_space.n)
    assert envs.get_prompts(ids) == [None, None]
    assert all("welcome" in messages[0] for messages in envs.get_messages(ids))
    with pytest.raises(nlewrap.CallOrderError, match="in flight"):
        envs.get_prompts()
    with pytest.raises(ValueError, match="bad env id 4"):
        envs.action_mask([4])
