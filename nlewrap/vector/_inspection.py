"""The ways to look at a vector env's games. None of them changes one."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._core.arrays import ArraySet, arrays_to_observe
from nlewrap._core.pool import Ids, Pool
from nlewrap._core.prompts import flat_mask
from nlewrap._core.reading import Situation, situation, symbols_of
from nlewrap._gamedata.symbols import Symbols
from nlewrap._util.calls import Claim, exclusive
from nlewrap._util.pickling import Versioned
from nlewrap.commands import MASK_KEYS, Question
from nlewrap.env._nethack import Nethack
from nlewrap.errors import CallOrderError
from nlewrap.observations import Observation
from nlewrap.prompt import Prompt
from nlewrap.replay import Snapshot
from nlewrap.replay._replay import engine_errors
from nlewrap.vector._arguments import given_ids
from nlewrap.views._describer import Describer, TextView
from nlewrap.views._render import renderer

# A signal handler is another caller too: workers may be running when it interrupts a call.
one_call_at_a_time = exclusive(operator.attrgetter("_pool.claim"), object)

# For each name that a single env has: a function of the vector env, the env's core and any arguments.
_OF_ONE_ENV: dict[str, Callable[..., Any]] = {
    "actions": lambda envs, core: envs.actions,
    "action_space": lambda envs, core: envs.single_action_space,
    "observation_space": lambda envs, core: envs.single_observation_space,
    "render_mode": lambda envs, core: envs.render_mode,
    "character": lambda envs, core: core.setup.config.character,
    "seed_pool": lambda envs, core: np.frombuffer(core.setup.seed_pool, np.uint64),
    "level": lambda envs, core: core.level,
    "has_ended": lambda envs, core: core.result.terminated or core.result.truncated,
    "_steps": lambda envs, core: core.result.episode_length,
    "_max_episode_steps": lambda envs, core: core.limits.max_episode_steps,
    "get_seeds": lambda envs, core: Nethack._of_env(core, ()).get_current_seeds(),
    "describe": lambda envs, core, x, y: core.describe(x, y),
    "observe": lambda envs, core, *keys: core.observe(keys),
    "observe_ending": lambda envs, core, *keys: core.observe_ending(keys),
}
# And those that the vector env has a method for, which gives a result for each env.
_OF_ALL_ENVS = {"prompt": "get_prompts", "question": "get_questions", "messages": "get_messages"} | {
    name: name for name in ("action_mask", "snapshot", "render")
}
_NO_OBJECTS = 'the native vector env has no Python object for each env; vectorization_mode="sync" or "async" has'


class VectorInspection(Versioned):
    """Each method takes `env_ids`, by default all, and gives a result for each in that order.

    Envs that are not among them may be in flight. An env that is raises CallOrderError, one that was never reset
    ResetNeededError, and an id out of range ValueError.
    """

    _pool: Pool
    _judging: Claim  # taken while the judge runs
    render_mode: str | None

    @property
    def actions(self) -> Any:
        """The key, or the string of keys, that each action presses, or "commands"."""
        return self._pool.actions.given

    def _finish_interrupted_call(self) -> None:
        if not self._judging:
            self._pool.finish_interrupted_call()

    def _idle_ids(self, env_ids: Any) -> Ids:
        self._finish_interrupted_call()
        ids = given_ids(self._pool, env_ids)
        self._pool.check_idle(ids)
        return ids

    @one_call_at_a_time
    def observe(
        self, *keys: str | Iterable[str], out: Mapping[str, Any] | NDArray[Any] | None = None, env_ids: Any = None
    ) -> Observation:
        """Computes any fields, as the single env's `observe` does.

        Args:
            *keys: Observation keys, one by one or as a sequence. By default, those of `out`.
            out: Arrays with a row for each env to write to, by key, or for one key its array.
            env_ids: The envs to look at.

        Returns:
            An array for each key.
        """
        pool, ids = self._pool, self._idle_ids(env_ids)
        arrays = arrays_to_observe(keys, out, pool.cores[0].setup.config.terminal, pool.crop, (len(ids),))
        if pool.state.in_flight or pool.state.held or len(np.unique(ids)) < len(ids):
            for row, env_id in enumerate(ids.tolist()):
                pool.cores[env_id].observe_into(ArraySet({key: array[row] for key, array in arrays.items()}, pool.crop))
        else:
            pool.observe(ids, ArraySet(arrays, pool.crop))
        return arrays.copy()

    @one_call_at_a_time
    def snapshot(self, env_ids: Any = None) -> list[Snapshot]:
        """Returns a snapshot of each env.

        Raises:
            EngineError: If NetHack has failed in one's episode.
        """
        with engine_errors():
            return [Snapshot._of(self._pool.cores[env_id].save()) for env_id in self._idle_ids(env_ids).tolist()]

    @one_call_at_a_time
    def annotate(self, notes: Sequence[str | None], env_ids: Any = None) -> None:
        """Does as the single env's `annotate`, with a note or None for each env. If any is refused, none is kept."""
        cores = [self._pool.cores[env_id] for env_id in self._idle_ids(env_ids).tolist()]
        if isinstance(notes, str | Mapping) or not len(notes) == len(cores) == len(set(cores)):
            raise ValueError(f"notes must be a sequence with a str or None for each of {len(cores)} different envs")
        pairs = zip(cores, notes, strict=True)
        for core, text in [(core, core.checked_note(note)) for core, note in pairs if note is not None]:
            core.annotate(text)

    def action_mask(self, env_ids: Any = None) -> NDArray[np.bool_]:
        """Returns the single env's `action_mask` for each env, as `[envs, actions]`."""
        if self._pool.actions.are_commands:
            return flat_mask(self.observe(MASK_KEYS, env_ids=env_ids))
        return self._masks_of_keys(env_ids)

    @one_call_at_a_time
    def _masks_of_keys(self, env_ids: Any) -> NDArray[np.bool_]:
        self._finish_interrupted_call()
        return self._pool.action_masks(given_ids(self._pool, env_ids))

    @one_call_at_a_time
    def get_prompts(self, env_ids: Any = None) -> list[Prompt | None]:
        """Returns each env's open prompt, or None for one that has none."""
        return [self._pool.cores[env_id].prompt() for env_id in self._idle_ids(env_ids).tolist()]

    @one_call_at_a_time
    def get_questions(self, env_ids: Any = None) -> list[Question | None]:
        """Returns each env's `question`."""
        return [self._pool.cores[env_id].question() for env_id in self._idle_ids(env_ids).tolist()]

    @one_call_at_a_time
    def get_messages(self, env_ids: Any = None) -> list[list[str]]:
        """Returns each env's messages from its last step or reset."""
        return [self._pool.cores[env_id].messages() for env_id in self._idle_ids(env_ids).tolist()]

    @one_call_at_a_time
    def get_text_views(self, env_ids: Any = None, *, with_map: bool = False) -> list[TextView]:
        """Returns each env's game in words, as `nlewrap.views.text.text_view` gives a single env's."""
        describer, pressable = Describer(with_map), frozenset(self._pool.actions.first_keys)
        return [describer.view_of(self._pool.cores[env_id], pressable) for env_id in self._idle_ids(env_ids).tolist()]

    @one_call_at_a_time
    def _situations(self) -> list[Situation]:
        return [situation(self._pool.cores[env_id]) for env_id in self._idle_ids(None).tolist()]

    @property
    def prompts(self) -> list[Prompt | None]:
        """`get_prompts` for every env."""
        return self.get_prompts()

    @property
    def messages(self) -> list[list[str]]:
        """`get_messages` for every env."""
        return self.get_messages()

    def render(self, env_ids: Any = None) -> tuple[Any, ...] | None:
        """Returns what the single env's `render` does, for each env, or None if there is no render mode."""
        keys, show = renderer(self.render_mode, self._pool.cores[0].setup.config.terminal)
        if not keys:
            return None
        arrays = self.observe(keys, env_ids=env_ids)
        frames = (dict(zip(arrays, rows, strict=True)) for rows in zip(*arrays.values(), strict=True))
        return tuple(map(show, frames, self._symbols(env_ids)))

    @one_call_at_a_time
    def _symbols(self, env_ids: Any) -> list[Symbols]:
        return [symbols_of(self._pool.cores[env_id]) for env_id in self._idle_ids(env_ids).tolist()]

    # ---- As in Gymnasium's own vector envs

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Returns each env's attribute, or what its method returns. These are of every env.

        Raises:
            AttributeError: For a name that would change a game, or that needs a single env. It lists those that work.
        """
        if name in _OF_ALL_ENVS:
            results = getattr(self, _OF_ALL_ENVS[name])(*args, **kwargs)
            return (None,) * len(self._pool.cores) if results is None else tuple(results)
        if name not in _OF_ONE_ENV:
            known = ", ".join([*_OF_ONE_ENV, *_OF_ALL_ENVS])
            raise AttributeError(f"can't get {name!r}: {_NO_OBJECTS}. Here, use one of {known}, or reset(seed=)")
        return self._of_each_env(lambda core: _OF_ONE_ENV[name](self, core, *args, **kwargs))

    @one_call_at_a_time
    def _of_each_env(self, read: Callable[..., Any], *arguments: Any) -> tuple[Any, ...]:
        self._finish_interrupted_call()
        self._pool.check_open()
        if self._pool.state.in_flight:
            raise CallOrderError("call() and get_attr() can't run while envs are in flight: recv() them first")
        return tuple(map(read, self._pool.cores, *arguments))

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """The same as `call(name)`."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Raises AttributeError, saying what to use."""
        raise AttributeError(
            f"can't set {name!r}: {_NO_OBJECTS}. Here, give settings to gym.make_vec, seeds and levels to reset(), "
            "and a reward that changes as judge="
        )
