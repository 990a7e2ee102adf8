"""`nlewrap run` and `nlewrap.compat.install()`, each in a process of its own."""

import signal
import sys
import textwrap

import child
import needs
import pytest

from nlewrap.cli import main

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


def run_with_old_gym(tmp_path, code):
    """With a stand-in, since the real one makes every import of `nle` print a notice. It fills `makers`."""
    (tmp_path / "gym-0.23.0.dist-info").mkdir()
    (tmp_path / "gym-0.23.0.dist-info" / "METADATA").write_text("Name: gym\nVersion: 0.23.0\n")
    prelude = f"""
        import sys, types
        import gymnasium, nlewrap.compat
        sys.path.append({str(tmp_path)!r})
        makers = {{}}
        register = lambda env_id, entry_point, kwargs, order_enforce: makers.update({{env_id: entry_point}})
        gym = sys.modules["gym"] = types.SimpleNamespace(
            Env=type("Env", (), {{}}), spaces=gymnasium.spaces, envs=types.SimpleNamespace(register=register)
        )
        nlewrap.compat.install()
    """
    child.output_of(textwrap.dedent(prelude) + textwrap.dedent(code))


def test_the_old_gym_gets_the_old_interface(tmp_path):
    code = """
        import nle.env

        for env_id in "NetHackChallenge-v0", "MiniHack-Corridor-R2-v0":
            env = makers[env_id](max_episode_steps=2)
            assert isinstance(env, nle.env.NLE) and isinstance(env, gym.Env) and not env._judged_in_python
            assert env.seed(1, 2) == (1, 2, False)
            assert env.reset() in env.observation_space and env.get_seeds() == (1, 2, False)
            assert "@" in env.render("ansi")
            (_, _, early, _), (obs, _, done, info) = env.step(0), env.step(0)
            assert (early, done, info["end_status"], obs["blstats"].any()) == (False, True, -1, False)
    """
    run_with_old_gym(tmp_path, code)


def test_the_old_interface_waits_for_the_whole_of_its_timeout(tmp_path):
    """NLE 0.9 looks for progress once in a step. BALROG's timeout of 150 counts on that."""
    code = """
        for in_python in False, True:
            env = makers["NetHackChallenge-v0"](no_progress_timeout=6, character="val")
            if in_python:
                env._is_episode_end = lambda observation: 0
            env.seed(1, 2), env.reset()
            steps = [env.step(env.actions.index(key)) for key in b"s" + bytes([27] * 6)]
            assert [done for _, _, done, _ in steps] == [False] * 6 + [True]
            assert steps[-1][3]["end_status"] == -1
    """
    run_with_old_gym(tmp_path, code)
