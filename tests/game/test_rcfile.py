"""Players' .nethackrc files, and replaced data files."""

import os
import re

import gymnasium as gym
import hypothesis
import hypothesis.strategies as st
import internals
import pytest
from oracle import NleGame, assert_same_frame
from random_play import ESCAPE, TO_FIRST_TURN, go_to_level, press, random_keys, wish

import nlewrap
from nlewrap import Seeds
from nlewrap.nethack import NETHACKOPTIONS

HERO = "val-dwa-law-fem"
pytestmark = pytest.mark.filterwarnings("ignore::nlewrap.SettingWarning")

ORDINARY = r"""# My settings

OPTIONS=windowtype:curses,windowborders:2,popup_dialog,guicolor,petattr:u,term_cols:110
OPTIONS=name:Ingrid, catname:Mårten, dogname:Mårten
OPTIONS=!autopickup, number_pad:0, \
        hilite_pet, lit_corridor, \
        boulder:0
  # Indented, and after a tab:
	OPTIONS=menucolors,statushilites:10,msg_window:reversed,!mail,!news,suppress_alert:3.4.3
OPTIONS=hilite_status:hitpoints/<50%/red/>=50%/green
OPTIONS=symset:IBMgraphics
MENUCOLOR=" blessed "=green
MENUCOLOR=" (un)?cursed "=cyan
MSGTYPE=hide "You see no objects here."
MSGTYPE=hide "^You can.t go down"
AUTOPICKUP_EXCEPTION="<.*arrow"
AUTOPICKUP_EXCEPTION=">.*corpse"
BIND=M-x:search
AUTOCOMPLETE=zap,!annotate
SYMBOLS=S_upstair:U
"""


@pytest.fixture
def rc(tmp_path):
    def write(contents):
        path = tmp_path / "nethackrc"
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return path

    return write


def start(rcfile, character=HERO, seed=1, **settings):
    game = nlewrap.Game(character=character, rcfile=rcfile, **settings)
    game.reset(Seeds(seed, seed))
    return game, press(game, TO_FIRST_TURN)


def test_an_ordinary_file(rc):
    game, frame = start(rc(ORDINARY))
    assert "Mårten".encode() in frame["screen_descriptions"].tobytes()
    assert 0xC4 in frame["chars"]  # IBM's horizontal wall
    assert b"T:1" in frame["tty_chars"].tobytes()  # the defaults hold where the file is silent
    assert press(game, [0x80 | ord("x")])["blstats"][20] == 2
    assert b"go down" not in press(game, ESCAPE + b">")["tty_chars"][0].tobytes()
    assert b"go down" in press(start(None)[0], b">")["tty_chars"][0].tobytes()
    assert (press(game, ESCAPE + b"i")["tty_colors"] == 6).sum() > 50


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.rstrip("\n"),
        lambda text: text.rstrip("\n") + "\\",
        lambda text: text.replace("OPTIONS=", "options = "),
        lambda text: "# Réglages\n".encode("latin-1") + text.encode(),
    ],
    ids=["windows", "old mac", "no last newline", "a last backslash", "lower case", "a latin-1 comment"],
)
def test_however_it_was_saved(rc, respell):
    (game, _), (reference, _) = start(rc(respell(ORDINARY))), start(rc(ORDINARY))
    assert_same_frame(press(game, random_keys(0, 30, b"hjkl")), press(reference, random_keys(0, 30, b"hjkl")))


def test_a_file_plays_as_its_options_do_on_nle(rc):
    game = nlewrap.Game(character=HERO, descriptions="nle", rcfile=rc("OPTIONS=!time\nOPTIONS=hilite_pet,fruit:fig\n"))
    options = [option for option in NETHACKOPTIONS if option != "time"] + ["hilite_pet", "fruit:fig"]
    with NleGame(nlewrap.OBSERVATION_KEYS, HERO, options=options) as theirs:
        assert_same_frame(game.reset(Seeds(1, 1)), theirs.reset(Seeds(1, 1)))
        for key in random_keys(0, 300):
            assert_same_frame(game.step(key)[0], theirs.step(key)[0])


def test_arguments_override_the_file(rc):
    path = rc("OPTIONS=role:wizard,race:elf,!time\n")
    env = gym.make("nlewrap/NetHack-v0", rcfile=path, character=HERO, options=["time", "!legacy"])
    frame, info = env.reset(seed=0)
    assert (info["role"], info["race"]) == ("val", "dwa") and b"T:1" in frame["tty_chars"].tobytes()


@pytest.mark.parametrize("wizard", [False, True])
def test_the_file_names_a_character_left_open(rc, wizard):
    env = gym.make("nlewrap/NetHack-v0", rcfile=rc("OPTIONS=role:wizard,race:elf\n"), character="@", wizard=wizard)
    infos = [env.reset(seed=seed)[1] for seed in range(12)]
    assert {(info["role"], info["race"], info["gender"]) for info in infos} == {
        ("wiz", "elf", g) for g in ("mal", "fem")
    }


def test_sections_are_chosen_by_the_seed(rc):
    path = rc(
        "CHOOSE=brawn,brains\n[brawn]\nOPTIONS=role:bar\n[brains]\nOPTIONS=role:wiz\n[unused]\nOPTIONS=role:tou\n"
    )
    env = gym.make("nlewrap/NetHackChallenge-v0", rcfile=path)
    roles = [env.reset(seed=seed)[1]["role"] for seed in range(20)]
    assert set(roles) == {"bar", "wiz"}
    assert roles == [env.reset(seed=seed)[1]["role"] for seed in range(20)]


@pytest.mark.parametrize(("exception", "picked_up"), [("", False), ('AUTOPICKUP_EXCEPTION="<.*boomerang"', True)])
def test_autopickup_exceptions(rc, exception, picked_up):
    game, frame = start(rc(f"OPTIONS=pettype:none\n{exception}"), wizard=True)
    press(game, wish("boomerang"))
    row = next(row for row, name in enumerate(frame["inv_strs"]) if b"boomerang" in name.tobytes())
    x, y = frame["blstats"][:2]
    away_and_back = b"hl" if frame["chars"][y, x - 1] == ord(".") else b"lh"
    press(game, b"d" + frame["inv_letters"][row].tobytes() + ESCAPE + away_and_back + ESCAPE)
    assert (b"boomerang" in frame["inv_strs"].tobytes()) == picked_up


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("# fine\n\nOPTIONS=time\nOPTIONS=flying\n", "line 4.*flying"),
        ("OPTIONS=time\r\n\r\ncolor\r\n", "line 3.*color"),
        ("OPTIONS=time,\\\n  flying,\\\n  color\nOPTIONS=lit_corridor", "lines 1 to 3.*flying"),
        ("\nAUTOCOMPLETE=zap,perform", "line 2.*perform"),
        ("WARNINGS=a b c", "line 1.*WARNINGS"),
        ("COLOURS=yes", "line 1.*COLOURS"),
        ('\nMENUCOLOR="(unclosed"=red', "line 2.*unclosed"),
        ('MSGTYPE=hide "(a{999}){999}"', "line 1.*999"),
        ("OPTIONS=time\nOPTIONS=symset:Braille\n", "line 2.*Braille"),
        ("OPTIONS=time\nOPTIONS=" + "time," * 500, "line 2.*too long"),
        ("CHOOSE=a,b,c\n[a]\nOPTIONS=time\n[b]\nOPTIONS=flying\n[c]\nOPTIONS=time", "line 5.*flying"),
        ("CHOOSE=a,b,c\n[a]\nOPTIONS=time\n[b]\nOPTIONS=time\n[c]\nOPTIONS=flying", "line 7.*flying"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_line_is_named_and_skipped(rc, contents, cause):
    with pytest.warns(nlewrap.SettingWarning, match=cause):
        env = gym.make("nlewrap/NetHack-v0", rcfile=rc(contents + "\n"), observation_keys=["blstats"])
    assert all(env.reset(seed=seed)[0]["blstats"].any() for seed in range(6))


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("OPTIONS=time\n".encode("utf-16"), "UTF-8"),
        ("#" * 300_000, "limit"),
        ("what\n" * 501, "over 500 lines"),
    ],
    ids=["utf-16", "too large", "no rc file"],
)
def test_what_is_no_rc_file_is_refused(rc, contents, cause):
    with pytest.raises(ValueError, match=cause):
        nlewrap.Game(rcfile=rc(contents))


def test_one_warning_lists_all_that_is_skipped_and_the_rest_holds(rc, tmp_path):
    leftovers = (
        'OPTIONS=hpmon,!time,\\\n  showbuc,\n\nMENUCOLOR="* rusty*"=red\nSTATUSCOLOR=hp<50%:red\nOPTIONS=fruit:fig'
    )
    with pytest.warns(nlewrap.SettingWarning) as seen:
        game, frame = start(rc(leftovers))
    (lines,) = [str(warning.message).splitlines()[1:] for warning in seen]
    found = [re.search(r", (lines? [\d to]+): '(\w+)", line).groups() for line in lines]
    assert found == [
        ("lines 1 to 2", "hpmon"),
        ("lines 1 to 2", "showbuc"),
        ("line 4", "MENUCOLOR"),
        ("line 5", "STATUSCOLOR"),
    ]
    assert_same_frame(frame, start(rc("OPTIONS=!time,fruit:fig"))[1])
    game.snapshot().save(tmp_path / "replay")
    assert_same_frame(list(nlewrap.Replay.load(tmp_path / "replay"))[-1].obs, frame)


def test_paths(rc, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(rc("OPTIONS=!time").parent))
    assert b"T:1" not in start("~/nethackrc")[1]["tty_chars"].tobytes()
    with pytest.raises(FileNotFoundError, match="absent"):
        nlewrap.Game(rcfile=tmp_path / "absent")
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path, tmp_path / "pipe"):
        with pytest.raises(ValueError, match="not a regular file"):
            nlewrap.Game(rcfile=path)


@hypothesis.settings(
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[hypothesis.HealthCheck.function_scoped_fixture],
)
@hypothesis.given(st.integers(0, len(ORDINARY)), st.integers(0, 20), st.text('=:,\\\n"[]#%/ x', max_size=4))
def test_a_mistyped_file_plays(rc, at, removed, added):
    env = gym.make("nlewrap/NetHackChallenge-v0", rcfile=rc(ORDINARY[:at] + added + ORDINARY[at + removed :]))
    assert env.reset(seed=0)[0]["blstats"].any()


def has_a_castle_for_an_oracle(data_files):
    game, _ = start(None, wizard=True, data_files=data_files)
    return b"drawbridge" in press(game, go_to_level("oracle") + b"\x06" + ESCAPE)["screen_descriptions"].tobytes()


def test_a_level_is_replaced_for_one_game_only(tmp_path):
    archive = (internals.ENGINE_FOLDER / "nhdat").read_bytes()
    begin, end = map(int, re.search(rb"castle\.lev +(\d+)\n\S+ +(\d+)", archive).groups())
    (tmp_path / "level").write_bytes(archive[begin:end])
    assert has_a_castle_for_an_oracle({"oracle.lev": archive[begin:end]})
    assert has_a_castle_for_an_oracle({"oracle.lev": tmp_path / "level"})
    assert not has_a_castle_for_an_oracle(None)


def test_the_whole_archive_is_replaced():
    archive = (internals.ENGINE_FOLDER / "nhdat").read_bytes()
    names = {b"oracle.lev": b"castle.lev", b"castle.lev": b"oracle.lev"}
    assert has_a_castle_for_an_oracle({"nhdat": re.sub(b"|".join(names), lambda name: names[name[0]], archive)})
    assert not has_a_castle_for_an_oracle({"nhdat": archive})


@pytest.mark.parametrize(
    "files", [{"nhdat": b""}, {"nhdat": b"1 2 3 4 5\nx" * 99}, {"dungeon": b"\xff" * 999}], ids=len
)
def test_a_damaged_data_file_is_an_error(files):
    with pytest.raises(nlewrap.EngineError):
        start(None, data_files=files)
