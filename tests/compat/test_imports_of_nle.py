"""`nlewrap run` and `nlewrap.compat.install()`, each in a process of its own."""

import json
import operator
import signal
import sys
import textwrap

import child
import minihack_oracle
import needs
import pytest

import nlewrap
from nlewrap.cli import main
from nlewrap.dataset import ReplayDataset

PLAYS = """
    import multiprocessing, pickle
    import gymnasium as gym

    def play(env_id):
        import minihack, nle.dataset
        from nle.env import NLE
        env = gym.make(env_id).unwrapped
        env._max_episode_steps = 3
        env.seed(1, 1)  # in some games the stairs are a step away
        env.reset()
        env = pickle.loads(pickle.dumps(env))
        flags = [env.step(0)[2:4] for _ in range(3)]
        return isinstance(env, NLE), hasattr(env, "snapshot"), nle.dataset.TtyrecDataset.__module__[:7], flags[-1]

    def main():
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            results = [play("NetHackScore-v0"), pool.apply(play, ["MiniHack-Corridor-R2-v0"])]
        assert results == [(True, True, "nlewrap", (True, False))] * 2, results
"""


def run(*command):
    return child.run(f"from nlewrap.cli import main; raise SystemExit(main({['run', *map(str, command)]}))")


@pytest.mark.slow
@pytest.mark.parametrize("way", ["run", "install"])
def test_a_program_and_its_spawned_child_get_ours(way, tmp_path):
    first = "import nlewrap.compat; nlewrap.compat.install(); " * (way == "install")
    (script := tmp_path / "train.py").write_text(f"{textwrap.dedent(PLAYS)}\nif __name__ == '__main__': {first}main()")
    if way == "run":
        done = run(sys.executable, script)
    else:
        done = child.run(f"import os, sys; os.execv(sys.executable, [sys.executable, {str(script)!r}])")
    assert (done.returncode, done.stderr.decode()) == (0, "")


def test_nothing_of_the_real_packages_is_used_and_our_own_ids_stay_ours():
    child.output_of("""
        import pkgutil, sys
        pkgutil.extend_path = lambda path, name: path  # as if they were not installed
        import gymnasium as gym, nlewrap.compat
        nlewrap.compat.install(), nlewrap.compat.install()
        from minihack import LevelGenerator, MiniHackNavigation, RewardManager
        from minihack.envs import register
        from nle.nethack.actions import Command
        from nle.nethack.nethack import TERMINAL_SHAPE

        register(id="Mine-v0", entry_point=MiniHackNavigation, kwargs={"des_file": LevelGenerator().get_des()})
        for env_id in "Mine-v0", "NetHackChallenge-v0", "MiniHack-KeyRoom-S5-v0":
            assert gym.make(env_id).reset()[1].keys() == {"end_status", "is_ascended"}
        assert "seeds" in gym.make("nlewrap/NetHackScore-v0").reset()[1]
        modules = [module for name, module in sys.modules.items() if name.split(".")[0] in ("nle", "minihack")]
        assert all("nlewrap" in vars(module).get("__file__", "nlewrap") for module in modules)
    """)


def test_it_is_too_late_once_the_real_one_is_imported():
    needs.nle()
    done = child.run("import nle, nlewrap.compat; nlewrap.compat.install()")
    assert b"RuntimeError: nle has been imported from" in done.stderr


def test_the_command_gets_its_arguments_and_gives_its_status():
    done = run("--", "sh", "-c", 'echo "$@"; kill -PIPE $$', "sh", "--help", "a  b")
    assert (done.returncode, done.stdout) == (-signal.SIGPIPE, b"--help a  b\n")


@pytest.mark.parametrize(
    ("command", "words"), [([], "give a command"), (["no-such.py"], "try: nlewrap run python no-such.py")]
)
def test_a_command_that_cannot_run_is_named(command, words, capsys, monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    assert main(["run", *command]) != 0
    assert words in capsys.readouterr().err


def test_a_module_of_the_real_package_says_what_to_install():
    done = child.run("""
        import pkgutil
        pkgutil.extend_path = lambda path, name: path  # as if they were not installed
        import nlewrap.compat
        nlewrap.compat.install()
        import minihack.tiles.rendering
    """)
    assert b"pip install minihack" in done.stderr


PUBLIC_NAMES = """
    import importlib, json, pkgutil, types, warnings
    warnings.simplefilter("ignore")
    import minihack, nle

    def is_theirs(value):
        home = value.__name__ if isinstance(value, types.ModuleType) else getattr(value, "__module__", None)
        return not home or home.split(".")[0] in ("nle", "minihack")

    names = {}
    for package in nle, minihack:
        found = [one.name for one in pkgutil.walk_packages(package.__path__, f"{package.__name__}.", lambda name: None)]
        for name in [package.__name__, *found]:
            # The programs that come with them are not imported, and the library is no module.
            if not {"agent", "scripts", "tests", "window", "libnethack"} & {*name.split(".")}:
                members = vars(importlib.import_module(name)).items()
                names[name] = [key for key, value in members if key[0] != "_" and is_theirs(value)]
    print(json.dumps(names))
"""
# What their modules leave behind from a loop or an import.
LEFT_OVER = {
    "action",
    "enum_class",
    "name",
    "entry_point",
    "kwargs",
    "TYPE_CHECKING",
    "import_error",
    "nld",
    "converter",
    "nle",
    "minihack",
}


@pytest.mark.slow
def test_every_public_name_of_both_wheels_is_there_or_says_what_to_do():
    minihack_oracle.minihack()
    names = json.loads(child.run(PUBLIC_NAMES).stdout.splitlines()[-1])
    assert sum(map(len, names.values())) > 600
    script = f"""
        import nlewrap.compat
        nlewrap.compat.install()
        for module, names in {names}.items():
            for name in {{*names}} - {LEFT_OVER}:
                try:
                    exec(f"from {{module}} import {{name}}")
                except ImportError as error:
                    if "under `nlewrap run`: " not in str(error):
                        print(module, name)
    """
    assert child.output_of(script).decode() == ""


def test_their_constants_have_their_values():
    minihack = minihack_oracle.minihack()
    wanted = (
        "envs.keyroom.APPLY_ACTIONS",
        "envs.skills_freeze.freeze_msgs",
        "reward_manager.Y_cmd",
        "base.MH_FULL_ACTIONS",
    )
    script = f"""
        import nlewrap.compat, operator
        nlewrap.compat.install()
        import minihack
        print(operator.attrgetter(*{wanted})(minihack))
    """
    assert child.output_of(script).decode().strip() == str(operator.attrgetter(*wanted)(minihack))


RECORDS = """
    import multiprocessing
    import gymnasium as gym, minihack, nle

    def play(steps):
        env = gym.make("NetHackScore-v0", character="val")
        env.unwrapped._max_episode_steps = 5
        env.reset()
        for _ in range(steps):
            if env.step(0)[2]:
                env.reset()
        return env

    if __name__ == "__main__":
        unfinished = play(13)
        worker = multiprocessing.get_context("fork").Process(target=play, args=[7])
        worker.start(), worker.join()
        raw = nle.nethack.Nethack(ttyrec=None)
        raw.reset(), raw.step(32)
"""


def test_record_saves_each_games_replay_once(tmp_path):
    (script := tmp_path / "train.py").write_text(textwrap.dedent(RECORDS))
    done = run("--record", tmp_path / "games", sys.executable, "-Wignore::UserWarning", script)  # Gymnasium's
    assert (done.returncode, done.stderr.decode()) == (0, "")
    games = ReplayDataset(tmp_path / "games", ["blstats"])
    assert sorted(outcome["episode_length"] for outcome in games.outcomes.values()) == [1, 2, 3, 5, 5, 5]
    for path in games.paths.values():
        replay = nlewrap.Replay.load(path)
        assert [frame.reward for frame in replay][1:] == [0 if replay.task == "Game" else -0.01] * len(replay.keys)


def test_a_folder_that_cannot_be_recorded_in_is_refused_first(tmp_path, capsys):
    (tmp_path / "file").touch()
    assert main(["run", "--record", str(tmp_path / "file"), "true"]) != 0
    assert "not a folder" in capsys.readouterr().err
