"""Writing rules: what is refused, how they print, and their forms as data."""

import copy
import json
import pickle
import pickletools

import numpy as np
import pytest

import nlewrap
from nlewrap.rules import Rules, change, chars, count, explored, gain, glyphs, message, once, stat, terrain, underfoot

EXAMPLE = (
    "Rules(reward=10 * gain(stat('depth')) + 0.1 * change(explored) + 5 * once(message('You kill')) - 0.01, "
    "success=stat('depth') >= 3, failure=(stat('hunger') >= 2) | (stat('hp') * 2 < stat('hpmax')))"
)


def written(text):
    return eval(text, dict(vars(nlewrap.rules)))


@pytest.mark.parametrize(
    "text",
    [
        EXAMPLE,
        "Rules(reward={'a': steps - (key - 1), 'b': -(steps * -0.0)}, failure=(steps < 1) == ~(died | ascended))",
        "Rules(success=count(glyphs(3, range(7, 10)), on=terrain('fountain')) > shows(chars('@'), 1, 2))",
    ],
)
def test_rules_print_as_written_and_survive_copies(text):
    rules = written(text)
    assert repr(rules) == text
    from_json = Rules.from_data(json.loads(json.dumps(rules.to_data())))
    for again in (from_json, pickle.loads(pickle.dumps(rules)), copy.deepcopy(rules)):
        assert (again, hash(again), repr(again)) == (rules, hash(rules), text)
    assert rules != Rules(1)


def test_pickles_name_nothing_private():
    things = [written(EXAMPLE), gain(explored) * 2, chars("^"), nlewrap.rules.StepStatus.DEATH]
    data = pickle.dumps(things)
    names = {text for _, text, _ in pickletools.genops(data) if str(text).startswith("nlewrap")}
    assert names == {"nlewrap.pickles", "nlewrap.rules"}
    assert repr(pickle.loads(data)) == repr(things)


def test_numpys_numbers_are_numbers():
    assert repr(np.float32(0.5) * explored + np.int64(2)) == "0.5 * explored + 2"
    assert repr(glyphs(np.array([4, 2, 3]), np.int16(9))) == "glyphs(range(2, 5), 9)"


@pytest.mark.parametrize(
    ("text", "error", "cause"),
    [
        ("stat('health')", ValueError, "unknown stat 'health'.*hpmax"),
        ("died and ascended", TypeError, "died can't be used as a bool"),
        ("1 < steps < 3", TypeError, "used as a bool"),
        ("steps + 'one'", TypeError, "'one'"),
        ("steps * float('nan')", ValueError, "finite"),
        ("steps * 10**400", ValueError, "finite"),
        ("Rules(reward=lambda: 1)", TypeError, "lambda"),
        ("Rules(reward=chars('^'))", TypeError, "chars"),
        ("Rules(success=~succeeded)", ValueError, "succeeded"),
        ("Rules({})", ValueError, "parts"),
        ("Rules({str(n): n for n in range(33)})", ValueError, "32"),
        ("Rules({'_a': 1})", ValueError, "underscore"),
        ("message('')", ValueError, "printable"),
        ("message('a\\0')", ValueError, "printable"),
        ("message(b'You')", TypeError, "string"),
        ("pressed(256)", ValueError, "256"),
        ("glyphs(6000)", ValueError, "6000"),
        ("glyphs(iter(int, 1))", ValueError, "number of glyphs"),
        ("glyphs()", ValueError, "glyphs"),
        ("terrain('moon')", ValueError, "moon.*lava"),
        ("count('^')", TypeError, "chars"),
        ("underfoot(chars('_'))", ValueError, "terrain"),
    ],
)
def test_mistakes_are_named(text, error, cause):
    with pytest.raises(error, match=cause):
        written(text)


def nested(wrap, times):
    term = explored
    for _ in range(times):
        term = wrap(term)
    return term


def test_the_size_limit():
    deepest = Rules(nested(change, 1999))
    assert pickle.loads(pickle.dumps(deepest)) == deepest
    assert repr(deepest).count("change") == 1999
    for too_large in (
        lambda: nested(change, 2000),
        lambda: nested(lambda term: term + term, 100),
        lambda: Rules(deepest.reward, success=explored),
    ):
        with pytest.raises(ValueError, match="2,000 terms"):
            too_large()


def with_terms(*terms, **more):
    return {"terms": list(terms), "reward": len(terms) - 1, "success": None, "failure": None, **more}


STEPS = ["steps", [], None]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ([], "keys"),
        ({"terms": []}, "exactly these"),
        (with_terms(["sum_over_levels", [], None]), "unknown term"),
        (with_terms(STEPS, ["not", [1], None]), "operand"),
        (with_terms(STEPS, ["not", [-1], None]), "operand"),
        (with_terms(STEPS, ["add", [0], None]), "wrong arguments"),
        (with_terms(STEPS, ["count_on", [0, 0], None]), "two counts"),
        (with_terms(["stat", [], 99]), "unknown stat"),
        (with_terms(["count", [], ["glyphs", 5, 4]]), "in order"),
        (with_terms(["count", [], None]), "NoneType"),
        (with_terms(STEPS, reward=1), "position"),
        (with_terms(STEPS, reward=[["a", 0], ["a", 0]]), "same name"),
        (with_terms(*[STEPS] * 2001), "2,000"),
        (with_terms(STEPS, *(["add", [n, n], None] for n in range(100))), "2,000"),
    ],
)
def test_data_is_checked(data, cause):
    with pytest.raises(ValueError, match=f"bad rules: .*{cause}"):
        Rules.from_data(data)


def test_rules_can_be_taken_apart_and_not_changed():
    rules = Rules({"kill": once(message("You kill")), "lava": underfoot(terrain("lava"))}, count(chars(">")))
    assert Rules(rules.parts, rules.success, rules.failure) == rules
    assert repr(rules.reward) == "once(message('You kill')) + underfoot(terrain('lava'))"
    with pytest.raises(AttributeError):
        rules.reward = stat("hp")
