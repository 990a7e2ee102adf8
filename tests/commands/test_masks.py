"""Masks say what is possible: each masked command, tried by keys from a snapshot, comes to nothing."""

import gymnasium as gym
import numpy as np
import pytest
from commanding import ID, KEYS, ROOM, Player, staying_in

from nlewrap import nethack
from nlewrap.commands import ARGUMENTS, CHOICES, MASK_KEYS, Direction, Verb, sample
from nlewrap.knowledge import Item


def meta(letter):
    return bytes([0x80 | ord(letter)])


# What a player would press, before an item's letter and a direction.
KEYS_FOR = {
    **{
        "MOVE": b"",
        "TIPTOE": b"m",
        "FIGHT": b"F",
        "UP": b"<",
        "DOWN": b">",
        "KICK": b"\4",
        "OPEN": b"o",
        "CLOSE": b"c",
    },
    **{"DROP": b"d", "EAT": b"me", "QUAFF": b"q", "READ": b"r", "WEAR": b"P", "TAKE_OFF": b"R", "WIELD": b"w"},
    **{"UNWIELD": b"w-", "SWAP": b"x", "TWO_WEAPONS": b"X", "QUIVER": b"Q", "FIRE": b"f", "THROW": b"t", "ZAP": b"z"},
    **{"APPLY": b"a", "CAST": b"Z", "DIP": meta("d"), "RUB": meta("r"), "OFFER": meta("o"), "ELBERETH": b"E-"},
    **{"ENGRAVE": b"E", "UNTRAP": meta("u"), "PAY": b"p", "CHAT": meta("c"), "RIDE": meta("R"), "JUMP": meta("j")},
    **{"TELEPORT": b"\x14", "TURN_UNDEAD": meta("t"), "USE_ABILITY": meta("m"), "SIT": meta("s"), "ENHANCE": meta("e")},
    **{"PICK_UP": b",", "EAT_HERE": b"ey", "QUAFF_HERE": b"qy", "LOOT": meta("l") + b"y", "DROP_MANY": b"D"},
    **{"OFFER_HERE": meta("o") + b"y", "TIP_HERE": meta("T") + b"y", "UNSADDLE": b"m" + meta("l")},
    **{"INVOKE": meta("i"), "WIPE": meta("w"), "FORCE": meta("f") + b"y", "TIP": meta("T")},
}
WASTE_A_TURN = ("INVOKE", "WIPE", "FORCE", "TIP")  # NetHack charges for these even if nothing happens
WAYS = b"kljhunby<>."
SEEN = ("blstats", "inventory", "inv_letters", "terrain", "underfoot", "hero")


def masked_commands(obs):
    """Each one that differs from an allowed one, or from none, in a single part."""
    counts = {"inventory": obs["inventory"][:, Item.PRESENT].sum(), "spells": obs["spells"][:, 0].sum()}
    for name in KEYS_FOR:
        verb = Verb[name]
        if name in ("LOOT", "UNSADDLE") and obs["verb_mask"][Verb.DONATE]:  # which has the same keys
            continue
        rows = range(counts[CHOICES[verb]]) if CHOICES[verb] in counts else [None]
        ways = range(len(Direction) if name in ("THROW", "FIRE", "ZAP") else 8) if ARGUMENTS[verb][1] else [None]
        for row in rows:
            is_masked = not obs["verb_mask"][verb] or (row is not None and not obs["choice_mask"][verb, row])
            for way in ways[:1] if is_masked and row is not None else ways:
                if is_masked or (way is not None and not obs["direction_mask"][verb, way]):
                    yield verb, row, way


def try_by_keys(env, verb, row, way):
    """Each key after the command's own is pressed only if the game asks for it."""
    keys, letters = KEYS_FOR[verb.name], env.observe("inv_letters")["inv_letters"]
    own = 1 + keys.startswith(b"m") * (len(keys) > 1)
    answers = [*(("yes_no" if key == ord("y") else "item", key) for key in keys[own:])]
    if row is not None:
        answers.append(("menu", ord("a") + row) if verb == Verb.CAST else ("item", letters[row]))
    if verb in (Verb.MOVE, Verb.TIPTOE, Verb.FIGHT):
        keys, own = keys + WAYS[way : way + 1], 2
    elif way is not None:
        answers.append(("direction", WAYS[way]))
    for key in keys[:own]:
        env.nethack.step(key)
    while prompt := env.prompt:
        fits = answers and prompt.kind == answers[0][0]
        env.nethack.step(answers.pop(0)[1] if fits else 32 if prompt.kind == "more" else 27)


def check_masked_commands(env):
    here, obs, tried = env.snapshot(), env.observe((*SEEN, "spells", *MASK_KEYS)), 0
    for verb, row, way in masked_commands(obs):
        try_by_keys(env, verb, row, way)
        after, said = env.observe(SEEN), env.messages
        if verb.name in WASTE_A_TURN and after["blstats"].tobytes() != obs["blstats"].tobytes():
            assert after["hero"].tolist()[:6] == obs["hero"].tolist()[:6]
        else:
            changed = [key for key in SEEN if not np.array_equal(after[key], obs[key])]
            assert not changed, f"{verb.name} {row} {way} changed {changed}: {said}"
        env.restore(here)
        tried += 1
    return tried


@pytest.mark.parametrize("seed", range(13))
def test_masked_commands_do_nothing_in_random_games(seed):
    env = gym.make(
        ID, observation_keys=KEYS, options=(*nethack.NETHACKOPTIONS, "paranoid_confirmation:Remove")
    ).unwrapped
    (obs, _), rng, tried = env.reset(seed=seed), np.random.default_rng(seed), 0
    for step in range(240):
        if step % 30 == 0 and not obs["question"][0]:
            tried += check_masked_commands(env)
        obs, _, terminated, _, _ = env.step(staying_in(obs, rng))
        if terminated:
            obs, _ = env.reset()
    assert tried > 300


@pytest.mark.parametrize(
    "hidden",
    [
        ("magic lamp", "oil lamp"),
        ("cursed loadstone", "luckstone"),
        ("bag of tricks", "sack"),
        ("cursed dagger", "blessed dagger"),
        ("jumping boots", "water walking boots"),
        ("potion of oil", "potion of speed"),
    ],
)
def test_masks_do_not_tell_what_is_hidden(hidden):
    masks = []
    for item in hidden:
        player = Player(ROOM, kit=[item])
        row = len(player.items) - 1
        player.do(Verb.WEAR if player.obs["choice_mask"][Verb.WEAR, row] else Verb.WAIT, row)
        masks.append({key: player.obs[key] for key in MASK_KEYS})
    np.testing.assert_equal(*masks)


def test_most_random_steps_pass_time():
    envs, rng = gym.make_vec(ID, 32, autoreset_mode="SameStep", num_threads=1), np.random.default_rng(0)
    (obs, _), passed = envs.reset(seed=0), []
    for _ in range(200):
        obs, *_, info = envs.step(sample(obs, rng))
        assert not info["refused"].any() and obs in envs.observation_space
        passed.append(info["turns_taken"] > 0)
    assert np.mean(passed) >= 0.55
