"""The same ids in OpenAI's Gym 0.21 to 0.25, with the interface that NLE had until 1.0.

Shimmy adapts only the other way. And these are subclasses, not wrappers, since programs check `isinstance(env, NLE)`.
"""

from __future__ import annotations

import functools
import importlib
import importlib.metadata
import re
from typing import Any

import gymnasium

from nlewrap.compat import _nethack
from nlewrap.env import base
from nlewrap.env._overrides import native
from nlewrap.observations import Observation


@functools.cache
def _old_gym() -> Any:
    """None unless it is installed."""
    try:
        version = importlib.metadata.version("gym")
    except importlib.metadata.PackageNotFoundError:
        return None
    is_old = [0, 21] <= [*map(int, re.findall(r"\d+", version))] < [0, 26]
    return importlib.import_module("gym") if is_old else None


class _OldInterface:
    """The Challenge can be seeded here, as in the forks of NLE that such programs use."""

    _make_engine = _nethack.Engine
    _abort_checks = 1  # there was no `truncated`, so the Challenge's timeout was not halved
    render_mode: Any
    observation_space: Any
    action_space: Any
    actions: Any

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        spaces = _old_gym().spaces
        self.action_space = spaces.Discrete(len(self.actions))
        self.observation_space = spaces.Dict(
            {key: spaces.Box(box.low, box.high, box.shape, box.dtype) for key, box in self.observation_space.items()}
        )

    @property
    def _actions(self) -> Any:
        return self.actions

    def reset(
        self, wizkit_items: Any = None, *, return_info: bool = False, options: Any = None, **kwargs: Any
    ) -> Observation | tuple[Observation, Any]:
        """Starts an episode, and returns its first frame."""
        obs, info = super().reset(options={"wizkit_items": wizkit_items, **(options or {})}, **kwargs)  # type: ignore[misc]
        return (obs, info) if return_info else obs

    def step(self, action: Any) -> tuple[Observation, float, bool, Any]:
        """Returns the frame, the reward, whether the episode is over, and an info."""
        obs, reward, done, _, info = super().step(action)  # type: ignore[misc]
        return obs, reward, done, info

    def render(self, mode: str = "human") -> Any:
        """Renders in that mode."""
        self.render_mode = mode
        return super().render()  # type: ignore[misc]

    def seed(self: Any, core: int | None = None, disp: int | None = None, reseed: bool = False) -> tuple[Any, ...]:
        """Gives the next reset its seeds, and returns them."""
        return base.NLE.seed(self, core, disp, reseed)[:3]

    def get_seeds(self: Any) -> tuple[Any, ...]:
        """Returns the episode's `(core, disp, reseed)`."""
        return base.NLE.get_seeds(self)[:3]


@functools.cache
def _class_for(entry_point: str) -> Any:
    task: Any = gymnasium.envs.registration.load_env_creator(entry_point)
    return native(type(task.__name__, (_OldInterface, task, _old_gym().Env), {}, _pays_natively=True))


def _make(entry_point: str, /, **arguments: Any) -> Any:
    return _class_for(entry_point)(**arguments)


def register(env_id: str, entry_point: str, arguments: dict[str, Any]) -> None:
    """Does nothing without that Gym."""
    if (gym := _old_gym()) is not None:
        gym.envs.register(
            env_id, entry_point=functools.partial(_make, entry_point), kwargs=arguments, order_enforce=False
        )
