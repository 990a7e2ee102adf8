"""The generator writes MiniHack's text, and keeps what it is given from becoming statements."""

import contextlib
import inspect
import pickle

import minihack_oracle
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nlewrap
from nlewrap.minihack import LevelGenerator, level_generator

CALLS = [
    *(("add_terrain", (1, 1), "\\"), ("add_terrain", (2, 1), "L", True), ("fill_terrain", "rect", "T", 0, 4, 3, 4)),
    *(("set_area_variable", "north", "fillrect", 0, 0, 3, 0), ("add_object_area", "$north", "dagger", ")", "cursed")),
    *(("add_object",), ("add_object", "amulet of life saving", '"', (3, 3), "random"), ("add_boulder", (0, 3))),
    *(("add_monster",), ("add_monster", "jackal", "d", "rndcoord($north)", ("asleep", "hostile")), ("add_gold", 7)),
    *(("add_goal_pos",), ("add_stair_down", (4, 4)), ("set_start_pos", (0, 2)), ("add_door", "locked", (5, 5))),
    *(("add_altar",), ("add_altar", (6, 6), "law", "shrine"), ("add_sink",), ("add_fountain", (6, 1))),
    *(("add_trap",), ("add_trap", "web", (1, 6)), ("add_mazewalk",), ("add_mazewalk", (3, 3), "north")),
    *(("wallify",), ("add_line", 'MESSAGE:"Hello"')),
]
# MiniHack copies these strings as they are, so programs have put more of the language in them.
CODE = [
    *(("add_object", "long sword", ")", '(1,1),name:"Sting"'), ("add_object_area", "fillrect (0,0,2,2)")),
    *(("add_monster", "newt", ":", None, ("hostile", "fleeing:5")), ("add_mazewalk", None, "east,false")),
    *(("fill_terrain", "rect", "T", "0", "4", "3", "4"), ("add_object_area", "random"), ("add_sink", "(1,1)\n")),
]


@pytest.mark.parametrize(
    ("arguments", "calls"),
    [
        ({}, CALLS),
        ({"fill": ".I"}, CODE),
        ({"map": "\t...\n\t.L.\n"}, []),
        ({"map": "".join(f"{row}{'.' * 76}\n" for row in range(3))}, []),
        ({"w": 3, "h": 2, "fill": "I", "lit": False, "flags": ("premapped", "nommap"), "solidfill": "T"}, []),
        ({"map": "\n-----\n|..\n\n|...|\n"}, [("set_start_rect", (1, 1), (2, 2))]),
    ],
)
def test_the_text_is_minihacks_and_compiles(arguments, calls):
    ours, theirs = LevelGenerator(**arguments), minihack_oracle.minihack().LevelGenerator(**arguments)
    for name, *values in calls:
        for level in (ours, theirs):
            getattr(level, name)(*values)
    assert np.array_equal(ours.get_map_array(), theirs.get_map_array())
    assert pickle.loads(pickle.dumps(ours)).get_des() == theirs.get_des()
    assert nlewrap.Level.compile(ours.get_des()).source == theirs.get_des()


def test_the_names_are_minihacks():
    theirs = minihack_oracle.minihack().level_generator
    for name in ("MAP_CHARS", "MAZE_FLAGS", "TRAP_NAMES"):
        assert getattr(level_generator, name) == getattr(theirs, name)
    assert {name for name in dir(theirs) if not inspect.ismodule(getattr(theirs, name))} <= set(dir(level_generator))
    assert set(dir(theirs.LevelGenerator())) <= set(dir(LevelGenerator()))


def test_a_subclass_sees_the_calls_that_it_does_in_minihack():
    theirs = minihack_oracle.minihack().LevelGenerator

    def watched(parent):
        calls = set()

        def watcher(name):
            return lambda self, *values: calls.add((name, repr(values))) or getattr(super(cls, self), name)(*values)

        cls = type("Watched", (parent,), {name: watcher(name) for name in vars(theirs) if name[:2] != "__"})
        level = cls()
        level.mapify = lambda rows: f"MAP\n{rows}{rows}ENDMAP\n"
        for name, *values in [("set_start_rect", (1, 1), (2, 2)), *CALLS]:
            level.stair_up_exist = False
            getattr(level, name)(*values)
        return level.get_des(), calls

    assert watched(LevelGenerator) == watched(theirs)


def test_what_minihack_writes_wrongly_compiles():
    level = LevelGenerator(flags=())
    level.add_monster(symbol="d", place=np.array([1, 2]))
    level.add_monster("newt", symbol="random", place=[2, 2], args=['"Isaac"'])
    level.fill_terrain("line", "T", 0, 0, 3, 3)
    low = LevelGenerator("...")
    low.set_start_pos((0, 0))
    assert len(nlewrap.Level.compile([level.get_des(), low.get_des()])) == 2


def test_a_map_saved_on_windows():
    assert LevelGenerator("\ufeff...\r\n.L\r\n").get_des() == LevelGenerator("...\n.L").get_des()


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(
    st.lists(
        st.sampled_from(['"', "'", "\n", "\r", ")", ",", " ", "a", "\\", "SINK:random", "ENDMAP"]), max_size=4
    ).map("".join)
)
def test_text_stays_text(text):
    attempts = [
        *(("add_object", text), ("add_object", "apple", text), ("add_monster", text), ("add_monster", "newt", text)),
        *(("set_area_variable", text, "rect", 0, 0, 1, 1), ("fill_terrain", "rect", ".", text, 0, 1, 1)),
        *(("add_mazewalk", None, text), ("add_gold", text), ("add_trap", text), ("init_map", text)),
    ]
    for name, *values in attempts:
        level = LevelGenerator()
        before = level.footer
        with contextlib.suppress(ValueError, TypeError):
            getattr(level, name)(*values)
        added = level.footer.removeprefix(before).replace("'\"'", "")
        assert len(added.splitlines()) <= 1
        assert added.count('"') % 2 == 0
        assert "SINK:" not in "".join(added.split('"')[::2])
        assert level.get_des().count("ENDMAP\n") == 1


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: LevelGenerator("..\n.@"), r"'@' at \(1, 1\)"),
        (lambda: LevelGenerator(w=10**9), "width must be from 1 to 76"),
        (lambda: LevelGenerator("\n"), "height must be from 1 to 21"),
        (lambda: LevelGenerator(flags=["hard"]), "each flag must be one of"),
        (lambda: LevelGenerator().add_terrain((8, 0), "L"), "x must be"),
    ],
)
def test_errors_name_the_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_what_has_no_effect_warns():
    level = LevelGenerator()
    level.set_start_pos((1, 1))
    with pytest.warns(UserWarning, match="already has a start"):
        level.set_start_pos((2, 2))
    with pytest.warns(UserWarning, match="random object"):
        level.add_object(cursestate="blessed")
