"""From settings to a core. Each is checked here, or by what it becomes."""

from __future__ import annotations

from nlewrap._core.core import Core
from nlewrap._core.replays.inputs import Setup
from nlewrap._core.settings.actions import actions_for, checked_texts
from nlewrap._core.settings.arguments import make_config
from nlewrap._core.settings.seeding import checked_pool
from nlewrap._core.settings.settings import Settings
from nlewrap._core.settings.task import Limits, Task
from nlewrap._core.ttyrecs.writer import Series
from nlewrap._native.keys import checked_crop, checked_keys
from nlewrap._util.checks import ordered
from nlewrap.levels._level import checked_level
from nlewrap.rules._rules import checked_rules


def make_core(settings: Settings) -> Core:
    for name in () if settings.as_nle else ("observation_keys", "options"):
        ordered(name, getattr(settings, name))
    keys = checked_keys(settings.observation_keys)
    crop = checked_crop(settings.obs_crop_h, settings.obs_crop_w, settings.obs_crop_pad)
    actions = actions_for(settings.actions)
    config, rules = make_config(settings, keys), checked_rules(settings.rules)
    setup = Setup(config, settings.task, keys, checked_pool(settings.seed_pool), settings.subclass, rules, crop)
    if settings.texts is not None:
        if not actions.are_commands:
            settings.refuse_idle('texts would do nothing: add actions="commands"')
        setup = setup._replace(texts=checked_texts(settings.texts))
    task = Task(settings.task, takes_commands=actions.are_commands, **settings.part(Task))
    limits = Limits(**settings.part(Limits))
    core = Core(setup, task, limits, bool(settings.copy), checked_level(settings.level), actions)
    if (
        rules is not None
        and not core.program.pays_time_penalty
        and (task.penalty_time or task.penalty_step not in (0, -0.01))
    ):
        settings.refuse_idle("the penalty_* arguments would do nothing: add time_penalty to the rules' reward")
    if settings.save_ttyrec_every:
        core.series = Series(settings.savedir, settings.save_ttyrec_every)
    elif settings.savedir:
        settings.refuse_idle("savedir would get nothing: add save_ttyrec_every=1 or more")
    return core
