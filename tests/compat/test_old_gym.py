"""Programs for OpenAI's Gym 0.23, which get the interface of NLE 0.9. Each runs in a process of its own."""

import sys
import textwrap
from pathlib import Path

import child
import needs
import pytest

OLD_GYM = Path(sys.prefix, "old-gym")  # where the Makefile puts it
HALL = (
    "MAZE: \"hall\", ' '\nGEOMETRY: center, center\nMAP\n.........\n.........\nENDMAP\nBRANCH: (0,0,0,0), (1,1,1,1)\n"
)


def run(code, old_gym=None):
    if not OLD_GYM.is_dir():
        needs.unavailable(f"Gym 0.23 is not in {OLD_GYM}")
    prelude = f"""
        import sys, nlewrap.compat
        sys.path.append({str(OLD_GYM)!r})
        nlewrap.compat.install(old_gym={old_gym})
        HALL, EAST = {HALL!r}, 1
    """
    done = child.run(textwrap.dedent(prelude) + textwrap.dedent(code))
    assert done.returncode == 0, done.stderr.decode()


def test_every_way_to_make_an_env_gives_the_old_interface():
    run("""
        import pickle
        import gym, minihack, nle.env

        class Hall(minihack.MiniHackNavigation):
            def __init__(self):
                super().__init__(des_file=HALL, max_episode_steps=2)

        class Halves(nle.env.tasks.NetHackScore):
            def step(self, action):
                obs, reward, done, info = super().step(action)
                return obs, reward / 2, done, info

            def reset(self, wizkit_items=None):
                return super().reset(wizkit_items)

        gym.envs.register("ByGym-v0", entry_point=Hall)
        minihack.envs.register("ByMiniHack-v0", entry_point="__main__:Hall")
        envs = [gym.make("ByGym-v0"), gym.make("ByMiniHack-v0"), Hall(), Halves(max_episode_steps=2)]
        envs += [gym.make(name, max_episode_steps=2) for name in ("NetHackChallenge-v0", "MiniHack-Corridor-R2-v0")]
        for env in [*envs, gym.Wrapper(pickle.loads(pickle.dumps(Hall())))]:
            assert isinstance(env.unwrapped, nle.env.NLE) and isinstance(env.unwrapped, gym.Env)
            assert type(env.action_space) is gym.spaces.Discrete and type(env.observation_space) is gym.spaces.Dict
            assert env.unwrapped.seed(1, 2) == (1, 2, False)
            assert env.reset() in env.observation_space and env.get_seeds() == (1, 2, False)
            assert "@" in env.render("ansi")
            (_, _, early, _), (obs, _, done, info) = env.step(0), env.step(0)
            assert (early, done, info["end_status"], obs["blstats"].any()) == (False, True, -1, False)
    """)


def test_a_reset_calls_no_reward_function():
    run("""
        import gym, minihack

        goals = minihack.RewardManager()
        goals.add_message_event(["a text that never comes"])
        goals.add_custom_reward_fn(lambda env, before, action, now: float(now[4][0] - before[4][0]))
        env = gym.make("MiniHack-Navigation-Custom-v0", des_file=HALL, reward_manager=goals)
        env.reset()
        assert env.step(EAST)[1] == 1
    """)


def test_the_challenge_waits_for_the_whole_of_its_timeout():
    """NLE 0.9 looks for progress once in a step, and not at the reset. BALROG's timeout of 150 counts on that."""
    run("""
        import gym

        for in_python in False, True:
            for keys in b"s" + bytes([27] * 6), bytes([27] * 7):
                env = gym.make("NetHackChallenge-v0", no_progress_timeout=6, character="val")
                if in_python:
                    env._is_episode_end = lambda observation: 0
                env.seed(1, 2), env.reset()
                steps = [env.step(env.actions.index(key)) for key in keys]
                assert [done for _, _, done, _ in steps] == [False] * 6 + [True]
                assert steps[-1][3]["end_status"] == -1
    """)


@pytest.mark.parametrize(("old_gym", "sizes"), [(None, [5, 5, 4]), (False, [5, 5, 5]), (True, [4, 4])])
def test_code_that_uses_gymnasium_gets_the_new_interface_unless_a_flag_says(old_gym, sizes):
    code = f"""
        import nle.env

        def size_of_step(program):
            exec(program, names := {{"__name__": "program", "Task": nle.env.NLE}})
            env = names["env"].unwrapped
            env.reset()
            return len(env.step(0))

        programs = "import gymnasium; env = Task()", "import gymnasium; env = gymnasium.make('NetHack-v0')"
        sizes = [*map(size_of_step, programs[:{len(sizes) - 1}]), size_of_step("import gym; env = Task()")]
        assert sizes == {sizes}, sizes
    """
    run(code, old_gym)


def test_a_subclass_presses_keys_of_its_own_on_the_raw_game():
    run("""
        import gym, minihack

        class Hasty(minihack.MiniHackNavigation):
            def step(self, action):
                self.env.step(self._actions[action])
                return super().step(action)

        env = Hasty(des_file=HALL, observation_keys=("blstats",))
        start = env.reset()["blstats"][0]
        assert env.step(EAST)[0]["blstats"][0] == start + 2
    """)
