"""What `nlewrap.nethack` has beyond NLE's names."""

import pickle

import child
import pytest
from random_play import ESCAPE, press, wish
from screens import NAMES, rows
from worlds import level, start

from nlewrap import nethack
from nlewrap.knowledge import Skill


def facts(name):
    return nethack.object_facts(NAMES.index(name))


def last_letter(obs):
    return obs["inv_letters"][len(rows(obs["inventory"])) - 1 :][:1].tobytes()


def test_armor_and_food_do_what_their_facts_say():
    game, obs = start(level(), role="tou", keys=("blstats", "internal", "inventory", "inv_letters"))
    slots = set()
    for name in ("plate mail", "leather cloak", "dwarvish iron helm", "leather gloves", "high boots", "large shield"):
        before = press(game, wish(f"+0 {name}"))["blstats"][nethack.NLE_BL_AC]
        press(game, b"W" + last_letter(obs) + ESCAPE * 4)
        assert before - obs["blstats"][nethack.NLE_BL_AC] == facts(name).armor_class > 0
        slots.add(facts(name).armor_slot)
    assert slots == set(nethack.ArmorSlot) - {nethack.ArmorSlot.SHIRT}
    before = press(game, wish("blessed carrot"))["internal"][7]
    assert press(game, b"e" + last_letter(obs) + ESCAPE)["internal"][7] - before + 1 == facts("carrot").nutrition


def test_other_facts():
    assert facts("two-handed sword")[4:8] == (Skill.TWO_HANDED_SWORD, 12, 6, True)
    assert [facts(name).skill for name in ("arrow", "pick-axe", "rock", "towel", "robe")] == [21, 4, 22, 0, 0]
    assert (facts("finger of death").skill, facts("finger of death").spell_level) == (Skill.ATTACK_SPELLS, 7)
    assert facts("cloak of protection").magic_cancellation == 3 and facts("apple").armor_slot is None
    every = [nethack.object_facts(kind) for kind in range(nethack.NUM_OBJECTS)]
    assert pickle.loads(pickle.dumps(every)) == every and [one.name for one in every] == NAMES
    with pytest.raises(IndexError, match="not -1"):
        nethack.object_facts(-1)


def test_symbols_have_their_names():
    names = {getattr(nethack, name): name for name in dir(nethack) if name.startswith("S_")}
    assert sorted(names) == list(range(nethack.MAXPCHARS))
    words = {number: nethack.symdef.from_idx(number).explanation for number in names}
    for number in range(nethack.S_arrow_trap, nethack.S_vbeam):
        assert words[number].replace("-", " ").replace("field", "trap") == names[number][2:].replace("_", " ")
    expected = {"S_dnstair": "staircase down", "S_vcdoor": "closed door", "S_lava": "molten lava", "S_corr": "corridor"}
    assert {name: words[getattr(nethack, name)] for name in expected} == expected


def test_nles_programs_get_no_new_name():
    script = """
        import nlewrap.compat
        nlewrap.compat.install()
        import nle.nethack
        from nlewrap.nethack import *
        print([name for name in ("S_room", "object_facts") if name in globals() or hasattr(nle.nethack, name)])
    """
    assert child.output_of(script).strip() == b"[]"
