"""`nlewrap.nethack` against live `nle.nethack`, name by name."""

import enum
import importlib
import pickle

import needs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from nlewrap import nethack as ours

needs.nle()
theirs = importlib.import_module("nle.nethack")

# An import and two loop variables that `import *` leaks.
ACCIDENTAL = {"enum", "action", "enum_class"}

NAMES = sorted({name for name in dir(theirs) if not name.startswith("_")} - ACCIDENTAL)
VALUES = [name for name in NAMES if type(getattr(theirs, name)) in (int, tuple)]
ACTION_ENUMS = [name for name in NAMES if isinstance(getattr(theirs, name), enum.EnumMeta)]
ENDINGS = list(theirs.game_end_types.__members__)
GLYPH_FUNCTIONS = [name for name in NAMES if name.startswith("glyph_")]
ALL_GLYPHS = np.arange(-10, theirs.MAX_GLYPH + 10)


def assert_same(actual, expected):
    assert type(actual) is type(expected)
    np.testing.assert_array_equal(actual, expected, strict=True)


def test_every_name_exists_and_is_compared():
    assert [name for name in NAMES if not hasattr(ours, name)] == []
    others = {"C", "M", "action_id_to_type", "actions", "game_end_types", "nethack", "tty_render"}
    tables = {"OBJ_DESCR", "OBJ_NAME", "class_sym", "glyph2tile", "objclass", "objdescr", "permonst", "symdef"}
    others |= {"Nethack", "OBSERVATION_DESC"}
    assert set(NAMES) == {*VALUES, *ACTION_ENUMS, *ENDINGS, *GLYPH_FUNCTIONS, *tables, *others}


def test_constants_and_action_lists():
    # The repr of an action holds its enum and name, which equality ignores.
    assert {n: repr(getattr(ours, n)) for n in VALUES} == {n: repr(getattr(theirs, n)) for n in VALUES}


@pytest.mark.parametrize("name", ACTION_ENUMS)
def test_action_enum(name):
    actual = getattr(ours, name)
    assert issubclass(actual, enum.IntEnum)
    assert repr(actual.__members__) == repr(getattr(theirs, name).__members__)
    assert pickle.loads(pickle.dumps(list(actual))) == list(actual)


def test_modifier_keys():
    for key in [*range(256), *map(chr, range(256))]:
        assert (ours.M(key), ours.C(key)) == (theirs.M(key), theirs.C(key))


def test_action_id_to_type():
    for key in range(-1, 257):
        try:
            expected = theirs.action_id_to_type(key)
        except KeyError:
            with pytest.raises(KeyError):
                ours.action_id_to_type(key)
        else:
            assert ours.action_id_to_type(key) == expected


def test_endings():
    def facts(ending):
        return ending.name, ending.value, int(ending), repr(ending), str(ending), f"{ending}"

    assert list(ours.game_end_types.__members__) == ENDINGS
    for name in ENDINGS:
        assert getattr(ours, name) is ours.game_end_types[name]
        assert facts(getattr(ours, name)) == facts(getattr(theirs, name))


def test_submodules():
    from nlewrap.nethack import actions, nethack

    for name in set(dir(theirs.actions)) & set(NAMES):
        assert getattr(actions, name) is getattr(ours, name)
    install_paths = {"DLPATH", "HACKDIR"}
    for name in set(filter(str.isupper, dir(theirs.nethack))) - install_paths:
        assert getattr(nethack, name) == getattr(theirs.nethack, name), name
    assert nethack.tty_render is ours.tty_render


@pytest.mark.parametrize(
    ("row", "count"),
    [
        (lambda module, i: module.permonst(i), theirs.NUMMONS),
        (lambda module, i: module.objclass(i), theirs.NUM_OBJECTS),
        (lambda module, i: module.objdescr.from_idx(i), theirs.NUM_OBJECTS),
        (lambda module, i: module.symdef.from_idx(i), theirs.MAXPCHARS),
        (lambda module, i: module.class_sym.from_mlet(chr(i % 256)), theirs.MAXMCLASSES),
        (lambda module, i: module.class_sym.from_oc_class(chr(i % 256)), theirs.MAXOCLASSES),
    ],
)
def test_table(row, count):
    def fields(entry):
        names = [name for name in dir(entry) if not name.startswith(("_", "from_"))]
        return {name: repr(getattr(entry, name)) for name in names}

    for index in range(count):
        actual, expected = row(ours, index), row(theirs, index)
        assert fields(actual) == fields(expected)
        if repr(expected).startswith("<nethack."):
            assert repr(actual) == repr(expected)
    assert fields(pickle.loads(pickle.dumps(actual))) == fields(expected)
    with pytest.raises(AttributeError):
        setattr(actual, next(iter(fields(actual))), 0)
    for bad in (-1, count):
        with pytest.raises(IndexError, match=str(count - 1)):
            row(ours, bad)


def test_object_names():
    for index in np.arange(theirs.NUM_OBJECTS):
        assert ours.OBJ_NAME(ours.objclass(index)) == theirs.OBJ_NAME(theirs.objclass(index))
        assert ours.OBJ_DESCR(ours.objclass(index)) == theirs.OBJ_DESCR(theirs.objclass(index))


def test_glyph2tile():
    assert ours.glyph2tile == theirs.glyph2tile
    assert (ours.glyph2tile.format, ours.glyph2tile.readonly) == (theirs.glyph2tile.format, True)


@pytest.mark.parametrize("name", GLYPH_FUNCTIONS)
class TestGlyphFunction:
    def test_every_glyph(self, name):
        actual, expected = getattr(ours, name), getattr(theirs, name)
        for dtype in (np.int16, np.uint16, np.int32, np.int64, np.float32):
            assert_same(actual(ALL_GLYPHS.astype(dtype)), expected(ALL_GLYPHS.astype(dtype)))
        for scalars in (ALL_GLYPHS.tolist(), ALL_GLYPHS.astype(np.int16)):
            assert [repr(actual(glyph)) for glyph in scalars] == [repr(expected(glyph)) for glyph in scalars]

    def test_input_forms(self, name):
        grid = ALL_GLYPHS[:5880].reshape(7, 21, 40)
        scalars = [True, 400.7, np.uint8(200), np.array(2410), 2**31 - 1, -(2**31)]
        for glyphs in [*scalars, [], [400], ((1, 2410), (5590, -1)), grid, grid.T, grid[::2, ::-3], grid[:0]]:
            assert_same(getattr(ours, name)(glyphs), getattr(theirs, name)(glyphs))

    def test_refuses_what_is_not_a_number(self, name):
        for bad in (None, "newt"):
            with pytest.raises((TypeError, ValueError)):
                getattr(ours, name)(bad)

    def test_pickles(self, name):
        assert pickle.loads(pickle.dumps(getattr(ours, name))) is getattr(ours, name)


@settings(derandomize=True, deadline=None)
@given(st.data(), hnp.array_shapes(min_dims=2, max_dims=2, min_side=0, max_side=5))
def test_tty_render(data, shape):
    chars = data.draw(hnp.arrays(np.uint8, shape))
    colors = data.draw(hnp.arrays(np.int8, shape))
    cursor = data.draw(st.none() | st.tuples(st.integers(-1, 5), st.integers(-1, 5)))
    assert ours.tty_render(chars, colors, cursor) == theirs.tty_render(chars, colors, cursor)


def test_tty_render_of_a_real_screen():
    game = theirs.Nethack(("tty_chars", "tty_colors", "tty_cursor"), ttyrec=None)
    try:
        screen = game.reset()
        assert ours.tty_render(*screen) == theirs.tty_render(*screen)
    finally:
        game.close()


def test_tty_render_names_mismatched_shapes():
    with pytest.raises(ValueError, match=r"\(24, 80\) and \(21, 79\)"):
        ours.tty_render(np.zeros((24, 80), np.uint8), np.zeros((21, 79), np.int8))
