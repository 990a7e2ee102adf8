"""A replay's page, in a real browser."""

import browser as chromium
import needs
import numpy as np
import pytest

import nlewrap
from nlewrap.env import tasks

pytestmark = pytest.mark.long
HOSTILE = '</script><img src=x onerror="document.title=1"><!-- $data &amp; \u2028 "\\ é'
KEYS = ("chars", "blstats", "inv_letters", "inv_strs")


@pytest.fixture(scope="module")
def browser():
    needs.tool("chromium")
    with chromium.Browser() as browser:
        yield browser


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    """A wizard names a sword, goes down, and dies by a wand. Gives the replay, its frames and its page."""
    env = tasks.NetHackScore(
        observation_keys=KEYS, character="val-dwa-law-fem", wizard=True, allow_all_modes=True,
        allow_all_yn_questions=True, actions=range(256),
    )  # fmt: skip
    env.reset(seed=1, options={"wizkit_items": ["wand of death"]})
    wand = bytes(env.observe("inv_letters")["inv_letters"]).rstrip(b"\0")[-1:]
    env.step(b"\x1b\x1bCia<i>&lt;</i></script>\r")
    env.annotate(HOSTILE)
    for step, key in enumerate(np.random.default_rng(0).choice(list(b"hjkl\x1b"), 300)):
        env.step(b"\x1b\x163\r\x1b" if step == 280 else key)
    for key in b"\x1b\x1bz" + wand + b".":
        env.step(key)
    while not env.step(ord("y") if "Die?" in env.prompt.text else 27)[2]:
        pass
    replay, path = env.snapshot().replay(), tmp_path_factory.mktemp("page") / "game.html"
    replay.to_html(path)
    return replay, list(replay.frames(details=True)), path


def step_of(browser):
    return int(browser.texts("#where")[0].split()[1].replace(",", ""))


def check_shows(browser, frames, step):
    obs, _, reward, messages, action, _ = frames[step]
    assert step_of(browser) == step
    assert browser.texts("#text") == ["\n".join(row.tobytes().decode() for row in obs["chars"])]
    names = (row.tobytes().rstrip(b"\0").decode() for row in obs["inv_strs"])
    items = [f"{letter:c} - {name}" for letter, name in zip(obs["inv_letters"], names, strict=True) if letter]
    assert browser.texts("#inventory li") == items
    status = dict(zip(browser.texts("dt"), browser.texts("dd"), strict=True))
    assert (status["Health"], status["Turn"]) == ("{} of {}".format(*obs["blstats"][10:12]), f"{obs['blstats'][20]:,}")
    _, _, taken, said, earned = browser.texts("#log .step:last-child > *")
    assert (taken, said) == (frames[step - 1].action if step else "", "  ".join(messages))
    assert float(earned or 0) == pytest.approx(reward)
    assert not action or browser.texts("#next .action") == [action]


def test_the_viewers_keys_lead_to_the_games_own_frames(browser, game):
    _, frames, path = game
    last = len(frames) - 1
    browser.open(path)
    browser.press("t")
    for keys, step in [
        ([], 0), (["ArrowRight"] * 3, 3), (["ArrowDown"], 103), (["ArrowLeft"], 102), (["PageDown"], last),
        (["ArrowUp"], last - 100), ([*"2579", "Backspace", "Enter"], 257), (["ArrowLeft"], 256), (["ArrowLeft"], 255),
        (["PageUp"], 0), (["End"], last), (["Home"], 0),
    ]:  # fmt: skip
        browser.press(*keys)
        check_shows(browser, frames, step)
    browser.press("+", "+", "-", " ")
    assert browser.texts("#where")[0].endswith("20 a second")
    browser.evaluate("new Promise(done => setTimeout(done, 200))")
    browser.press(" ")
    assert step_of(browser) > 0 and browser.texts("#play") == ["Play"] and browser.problems() == []


def test_the_tiles_are_those_that_render_draws(browser, game):
    replay, _, path = game
    browser.open(path)
    browser.press("End", *"290", "Enter")
    obs = list(replay.frames(("pixel", "blstats")))[290].obs
    row = (obs["blstats"][1] + 1) * 16 + 8  # beneath the hero, who is outlined
    shown = browser.evaluate(f"[...tiles.getContext('2d').getImageData(0, {row * 2}, tiles.width, 1).data]")
    same = (np.reshape(shown, (-1, 4))[::2, :3] == obs["pixel"][row]).all(axis=1)
    assert obs["pixel"][row].any() and same.sum() >= len(same) - 4  # a pet may be too


def test_the_timeline_jumps_to_levels_losses_and_the_death(browser, game):
    _, frames, path = game
    depth, health = (np.array([frame.obs["blstats"][index] for frame in frames]) for index in (12, 10))
    arrival, loss, last = int(np.argmax(depth == 3)), int(np.argmax(health == 0)), len(frames) - 1
    browser.open(path)
    *_, reached, lost, died = browser.texts("#events option")
    assert (reached, lost) == (f"{arrival}: reached depth 3", f"{loss}: lost {health[loss - 1]} HP")
    assert died.startswith(f"{last}: ") and "death ray" in died
    for keys, step in ((["End", "["], loss), (["["], arrival), (["]", "]"], last)):
        browser.press(*keys)
        assert step_of(browser) == step
    browser.click("#plot", across=0.5)
    assert 0.4 < step_of(browser) / last < 0.55
    browser.click("#find")
    browser.press(*"onerror", "Enter")
    assert step_of(browser) == 2


@pytest.mark.parametrize("in_notebook", [False, True])
def test_names_and_notes_stay_text_and_nothing_is_fetched(browser, game, in_notebook, tmp_path):
    replay, _, path = game
    if in_notebook:
        (path := tmp_path / "notebook.html").write_text(f"<meta charset=utf-8>{replay._repr_html_()}")
    browser.open(path)
    browser.evaluate("on.click()")
    assert browser.texts("#next .notes") == [HOSTILE]
    assert "named <i>&lt;</i></script>" in browser.texts("#inventory li")[0]
    assert browser.texts("img, i") == [] and browser.problems() == []
    requested = {one["request"]["url"] for one in browser.seen("Network.requestWillBeSent")}
    assert {url for url in requested if not url.startswith("about:")} == {path.as_uri()}


@pytest.mark.parametrize("size", [chromium.LAPTOP, chromium.PHONE])
def test_it_fits_the_window_with_the_hero_in_view(browser, game, size):
    _, frames, path = game
    browser.open(path, size, "#290")
    assert step_of(browser) == 290 and browser.evaluate("document.documentElement.scrollWidth") == size[0]
    box = browser.evaluate("tiles.getBoundingClientRect().toJSON()")
    assert 0 < box["x"] + box["width"] * (frames[290].obs["blstats"][0] + 0.5) / 79 < size[0]
    browser.evaluate("onresize(); onresize(); new Promise(done => setTimeout(done, 50))")
    assert browser.problems() == []


def test_a_game_with_no_step_has_a_page(browser, tmp_path):
    env = nlewrap.minihack.MiniHackNavigation(des_file=nlewrap.minihack.LevelGenerator(w=5, h=5).get_des())
    env.reset(seed=0)
    env.snapshot().replay().to_html(tmp_path / "game.html")
    browser.open(tmp_path / "game.html")
    browser.press("End", " ", "]")
    assert browser.texts("#where") == ["Step 0 of 0"] and browser.problems() == []


def test_sixty_thousand_steps_through_mapped_levels_make_a_small_page(browser, tmp_path, capsys):
    game, rng, keys = nlewrap.Game((), wizard=True, character="val-dwa-law-fem"), np.random.default_rng(0), b""
    game.reset(nlewrap.Seeds(1, 2))
    for step in range(60_000):
        if not keys and game.prompt:
            keys = b"n" if game.prompt.kind == "yes_no" else b"\x1b"  # a wizard need not die
        keys = keys or (b"\x16%d\r\x06" % rng.integers(1, 20) if rng.random() < 0.003 else [rng.choice([*b"hjklHJKL"])])
        game.annotate(f"thought {rng.random()} of step {step}")
        game.step(keys[0])
        keys = keys[1:]
    replay = game.snapshot().replay()
    replay.to_html(tmp_path / "game.html")
    assert (tmp_path / "game.html").stat().st_size < 10**7 and "/60000" in capsys.readouterr().err
    browser.open(tmp_path / "game.html", fragment="#59999")
    browser.press("t")
    game.restore(replay.snapshot(59_999))
    assert browser.texts("#text") == ["\n".join(row.tobytes().decode() for row in game.observe("chars")["chars"])]
    assert browser.texts("#next .notes")[0].endswith("of step 59999")
