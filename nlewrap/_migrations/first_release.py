"""Loads the unnumbered pickles of the first release, which name private modules and classes that have moved.

Each of those names gets a stand-in, which turns the stored values into today's object.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from nlewrap._core.core import Core
from nlewrap._core.pool import Pool
from nlewrap._core.replays.inputs import Setup, Verdict
from nlewrap._core.settings.config import Config
from nlewrap._core.settings.task import Limits, Task
from nlewrap._core.ttyrecs.writer import Series
from nlewrap._migrations.envs import give_actions
from nlewrap._util.pickling import stand_in, upgrades
from nlewrap.env._built_in import BUILT_INS
from nlewrap.env.base import NLE
from nlewrap.vector import NetHackVectorEnv


class _Values:
    """An object whose attributes are all that matters, if they do."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments


class _Setup(NamedTuple):
    config: Config
    rules: Any
    keys: tuple[str, ...]
    seed_pool: bytes


class _Core(Core):
    def __setstate__(self, state: dict[str, Any]) -> None:
        config, rules, keys, seed_pool = state["setup"]
        settings = dict(vars(rules))
        limits = Limits(settings.pop("max_episode_steps"), settings.pop("no_progress_timeout"))
        task = Task(settings.pop("task"), **settings)
        Core.__init__(self, Setup(config, task.name, keys, seed_pool), task, limits, copy=not state["own_arrays"])
        if state["snapshot"] is not None:
            # The replay has no word of the limits, or of who judged the episode.
            self.resume(state["snapshot"]._saved, Verdict())
            self.change_task(judged_in_python=task.judged_in_python)
            self._truncate_if_at_a_limit()
        stream = {} if state["stream"] is None else {"stream": state["stream"], "seeded": True}
        self.carry_over(state["wizkit"], **stream)
        self.series = state["series"]
        self.__class__ = Core  # type: ignore[assignment]

    def _truncate_if_at_a_limit(self) -> None:
        result = self.result
        if not self.task.judged_in_python and self.is_at_a_limit():
            self.conclude(Verdict(result.end_status or NLE.StepStatus.ABORTED, result.terminated, True))


class _EngineView:
    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["_next_seeds"] is not None:
            state["_core"].set_next_seeds(state["_next_seeds"])


@upgrades(NLE, 0)
def _upgrade_env(env: NLE, attributes: dict[str, Any]) -> None:
    core, last_judged = attributes["_core"], attributes.pop("_last_judged")
    del attributes["_fresh_arrays"], attributes["_copy"]
    if type(env) not in BUILT_INS:
        core.setup = core.setup._replace(subclass=type(env).__name__)
    # Python had ended the episode, and how was not stored.
    if attributes["_judged_in_python"] and core.has_game and last_judged is None and not core.result.over:
        core.conclude(Verdict(NLE.StepStatus.ABORTED, False, True))


@upgrades(NetHackVectorEnv, 0)
def _upgrade_vector_env(envs: NetHackVectorEnv, attributes: dict[str, Any]) -> None:
    cores, threads, action_keys = attributes["_pool"].arguments
    begun = [attributes["_all_started"] or core.has_game for core in cores]
    give_actions(cores, action_keys)
    attributes["_pool"] = Pool(cores, threads, begun)
    for name in ("_copying", "_fresh_arrays", "_every_env", "_all_started", "_sending", "_awaiting_first_recv"):
        del attributes[name]


stand_in("nlewrap._config", Config=Config)
stand_in("nlewrap._core", Core=_Core, Setup=_Setup)
stand_in("nlewrap._fresh_arrays", FreshArrays=_Values)
stand_in("nlewrap._rules", Rules=_Values)
stand_in("nlewrap.env._python_rules", EngineView=_EngineView)
stand_in("nlewrap.vector._pool", Pool=_Values)
stand_in("nlewrap.views._ttyrec", Series=Series)
