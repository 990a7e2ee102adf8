"""Libraries that convert or store every info, on `infos="numeric"`, and tensors as buffers."""

import gymnasium as gym
import needs
import numpy as np
import pytest
from plain_loop import CASES, ENV_ID, KEYS, assert_covers_endings, assert_frames_equal, play
from snippets import run_snippet

torch = needs.module("torch")

NUMERIC = CASES["numeric"]
ACTIONS = np.random.default_rng(0).integers(4, size=(60, 3))


@pytest.fixture
def conversion():
    """What Gymnasium's wrappers need beyond PyTorch."""
    needs.module("array_api_compat")


def test_numpy_to_torch(conversion):
    env = gym.wrappers.NumpyToTorch(gym.make(ENV_ID, **NUMERIC.arguments))
    _, first_info = env.reset(seed=7)
    expected = play(7, ACTIONS[:, 0], NUMERIC)
    for action, step in zip(torch.from_numpy(ACTIONS[:, 0]), expected, strict=True):
        obs, reward, terminated, truncated, info = env.step(action)
        assert isinstance(obs["glyphs"], torch.Tensor)
        np.testing.assert_equal({key: tensor.numpy() for key, tensor in obs.items()}, step.next_obs)
        assert (reward, terminated, truncated, info) == (step.reward, step.terminated, step.truncated, step.info)
        assert info.keys() == first_info.keys()
        if terminated or truncated:
            env.reset()
    assert_covers_endings(expected)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("mode", ["SameStep", "NextStep", "Disabled"])
def test_vector_numpy_to_torch(conversion, mode):
    envs, plain = (gym.make_vec(ENV_ID, 3, autoreset_mode=mode, **NUMERIC.arguments) for _ in range(2))
    envs = gym.wrappers.vector.NumpyToTorch(envs)
    torch.testing.assert_close(envs.reset(seed=7), as_tensors(plain.reset(seed=7)))
    for actions in ACTIONS:
        batch = plain.step(actions)
        torch.testing.assert_close(envs.step(torch.from_numpy(actions)), as_tensors(batch))
        if mode == "Disabled" and (ended := batch[2] | batch[3]).any():
            options = {"reset_mask": ended}
            torch.testing.assert_close(
                envs.reset(options=as_tensors(options)), as_tensors(plain.reset(options=options))
            )
    assert plain.throughput.episodes > 3


def as_tensors(value):
    if isinstance(value, dict):
        return {key: as_tensors(one) for key, one in value.items()}
    return tuple(map(as_tensors, value)) if isinstance(value, tuple) else torch.tensor(value)


@pytest.mark.filterwarnings("ignore:.*is set to None", "ignore:.*not provided")
def test_minari_records_infos(tmp_path, monkeypatch):
    minari = needs.module("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env = minari.DataCollector(gym.make(ENV_ID, **NUMERIC.arguments), record_infos=True)
    expected = []
    for seed in range(3):
        env.reset(seed=seed)
        steps = play(seed, ACTIONS[:, seed], NUMERIC)
        expected.append(steps[: next(at for at, step in enumerate(steps) if step.terminated or step.truncated) + 1])
        for action in ACTIONS[: len(expected[-1]), seed]:
            env.step(action)
    env.create_dataset("nethack/short-v0")
    for episode, steps in zip(minari.load_dataset("nethack/short-v0"), expected, strict=True):
        assert_frames_equal(episode.observations, [steps[0].obs, *(step.next_obs for step in steps)])
        for key in steps[0].info:
            assert episode.infos[key][1:].tolist() == [step.info[key] for step in steps], key


@pytest.mark.parametrize("batch", [(), (3,)])
def test_tensors_as_buffers(batch):
    arguments = CASES["plain"].arguments
    env = gym.make_vec(ENV_ID, *batch, **arguments) if batch else gym.make(ENV_ID, **arguments)
    space = env.observation_space
    tensors = {key: torch.from_numpy(np.zeros(space[key].shape, space[key].dtype)).clone() for key in KEYS}
    env.reset(seed=7, options={"buffers": tensors})
    for action, step in zip([0, 1, 0], play(7, [0, 1, 0]), strict=True):
        assert_frames_equal({key: one[:1] if batch else one[None] for key, one in tensors.items()}, [step.obs])
        env.step(np.full(batch, action))


def test_docs(conversion):
    variables = run_snippet("Tensors and numeric infos")
    assert torch.equal(variables["glyphs"], variables["obs"]["glyphs"])
