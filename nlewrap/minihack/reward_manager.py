"""Rewards and endings as a list of events, under MiniHack's names.

An env turns these classes into rules, which run natively. Their methods state the same in Python, for managers with
code of the user's and for `nlewrap run`. Users' subclasses call and override them, private ones too, so MiniHack's
`reward_manager.py` dictates which there are and which calls which.
"""

from __future__ import annotations

import abc
import enum
import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from nlewrap._gamedata.actions import Command
from nlewrap._util.checks import integer, strings
from nlewrap.commands import Verb
from nlewrap.env._nethack import ObservationTuple
from nlewrap.minihack._frozen import Freezable

__all__ = [
    "AbstractRewardManager",
    "CoordEvent",
    "Event",
    "EventType",
    "GroupedRewardManager",
    "LocActionEvent",
    "LocEvent",
    "MessageEvent",
    "RewardManager",
    "SequentialRewardManager",
    "stairs_reward_function",
]

# On an episode's first frame, the frame before and the action are None.
RewardFunction = Callable[[Any, ObservationTuple | None, int | None, ObservationTuple], float]

VERBS_THAT_SAY_YES = (Verb.PRAY, Verb.QUAFF_HERE, Verb.EAT_HERE, Verb.OFFER_HERE, Verb.LOOT, Verb.FORCE, Verb.TIP_HERE)


class EventType(enum.IntEnum):
    """The kinds of event, for programs that number them."""

    MESSAGE = 0
    LOC_ACTION = 1
    COORD = 2
    LOC = 3


class Event(Freezable, abc.ABC):
    """Something that can happen in an episode. It is checked on the first frame too, which step 1 pays for.

    Args:
        reward: What it pays.
        repeatable: Pays every time. Such an event is never `achieved`, so it ends no episode.
        terminal_required: The episode is a success once all such events have been achieved.
        terminal_sufficient: It is one as soon as this event has been.
    """

    def __init__(self, reward: float, repeatable: bool, terminal_required: bool, terminal_sufficient: bool) -> None:
        self.reward, self.repeatable = reward, repeatable
        self.terminal_required, self.terminal_sufficient = terminal_required, terminal_sufficient
        self.achieved = False

    @abc.abstractmethod
    def check(
        self, env: Any, previous_observation: ObservationTuple | None, action: int | None, observation: ObservationTuple
    ) -> float:
        """Returns `self._set_achieved()` if it has happened, and otherwise 0."""

    def reset(self) -> None:
        """Forgets the last episode."""
        self.achieved = False

    def _set_achieved(self) -> float:
        self.achieved = self.achieved or not self.repeatable
        return self.reward


class MessageEvent(Event):
    """The frame's `message` contains one of `messages`."""

    def __init__(self, *args: Any, messages: Iterable[str]) -> None:
        super().__init__(*args)
        texts = strings("messages", [messages] if isinstance(messages, str) else messages)
        self.messages = messages if isinstance(messages, list) else list(texts)

    def check(
        self, env: Any, previous_observation: ObservationTuple | None, action: int | None, observation: ObservationTuple
    ) -> float:
        """See `Event`."""
        line = observation[env._message_index].tobytes()
        return self._set_achieved() if any(text.encode() in line for text in self.messages) else 0.0


class CoordEvent(Event):
    """The hero is at `coordinates`, which are those of `blstats` and not those of a level's map."""

    def __init__(self, *args: Any, coordinates: Sequence[int]) -> None:
        super().__init__(*args)
        self.coordinates = tuple(coordinates)
        integer("the number of coordinates", len(self.coordinates), 2, 2)

    def check(
        self, env: Any, previous_observation: ObservationTuple | None, action: int | None, observation: ObservationTuple
    ) -> float:
        """See `Event`."""
        is_there = observation[env._blstats_index][:2].tolist() == list(self.coordinates)
        return self._set_achieved() if is_there else 0.0


class LocEvent(Event):
    """No cell's description has the text `loc`: the hero stands on the only such thing, or has yet to see it."""

    def __init__(self, *args: Any, loc: str) -> None:
        super().__init__(*args)
        self.loc = loc

    def check(
        self, env: Any, previous_observation: ObservationTuple | None, action: int | None, observation: ObservationTuple
    ) -> float:
        """See `Event`."""
        return 0.0 if env.screen_contains(self.loc) else self._set_achieved()


class LocActionEvent(Event):
    """The key `action` is pressed where a `LocEvent` would happen, and then `y`."""

    def __init__(self, *args: Any, loc: str, action: int) -> None:
        super().__init__(*args)
        self.loc, self.action = loc, action
        self.status = False  # whether `y` would do it now

    def check(
        self, env: Any, previous_observation: ObservationTuple | None, action: int | None, observation: ObservationTuple
    ) -> float:
        """See `Event`."""
        step = env.nethack._core.counters if isinstance(action, np.ndarray) else None  # of a command
        key = None if action is None else env.actions[action] if step is None else step.key
        is_asked = key == self.action and not env.screen_contains(self.loc)
        is_confirmed = self.status and key == ord("y") and not is_asked
        is_confirmed |= is_asked and step is not None and step.verb in VERBS_THAT_SAY_YES
        self.status = is_asked or is_confirmed
        return self._set_achieved() if is_confirmed else 0.0

    def reset(self) -> None:
        """Forgets the last episode."""
        super().reset()
        self.status = False


def stairs_reward_function(
    env: Any, previous_observation: ObservationTuple | None, action: int | None, observation: ObservationTuple
) -> int:
    """For `add_custom_reward_fn`: 1 on a staircase down. This one runs natively."""
    return int(observation[env._internal_index][4] != 0)


class AbstractRewardManager(Freezable, abc.ABC):
    """What an env asks of its `reward_manager`. The two attributes are for `GroupedRewardManager`."""

    terminal_required: bool | None = None
    terminal_sufficient: bool | None = None

    @abc.abstractmethod
    def check_episode_end_call(
        self, env: Any, previous_observation: ObservationTuple | None, action: int | None, observation: ObservationTuple
    ) -> bool:
        """Notes what the frame earns, and returns whether the episode is a success."""

    @abc.abstractmethod
    def collect_reward(self) -> float:
        """Returns what has been earned since the last call."""

    @abc.abstractmethod
    def reset(self) -> None:
        """Forgets the last episode."""


def _adder(name: str, doc: str, texts: Callable[[Any], Iterable[str]]) -> Callable[..., None]:
    """Makes a method that adds a `MessageEvent` about a named thing."""

    def add(
        self: RewardManager,
        name: str,
        reward: float = 1,
        repeatable: bool = False,
        terminal_required: bool = True,
        terminal_sufficient: bool = False,
    ) -> None:
        self._add_message_event(
            texts(*strings("name", [name])), reward, repeatable, terminal_required, terminal_sufficient
        )

    add.__name__, add.__qualname__, add.__doc__ = name, f"RewardManager.{name}", doc
    return add


def _said_on_eating(food: str) -> list[str]:
    jokes = {"apple": ["Delicious!  Must be a Macintosh!", "Core dumped."], "pear": ["Core dumped."]}
    return [f"This {food} is delicious", "Blecch!  Rotten food!", "last bite of your meal", *jokes.get(food, [])]


class RewardManager(AbstractRewardManager):
    """Pays for each of its events, and ends the episode as they say. With none that is required, that is at once.

    The last four arguments of each `add_..._event` are those of `Event`.
    """

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.custom_reward_functions: list[RewardFunction] = []
        self._reward = 0.0

    def add_event(self, event: Event) -> None:
        """Adds an event. One of a class of your own makes the env judge each step in Python."""
        self.events.append(event)

    def add_custom_reward_fn(self, reward_fn: RewardFunction) -> None:
        """Adds `reward_fn(env, previous_observation, action, observation)` to every reward, in Python."""
        self.custom_reward_functions.append(reward_fn)

    add_eat_event = _adder("add_eat_event", "The hero eats that food, or any that is rotten.", _said_on_eating)
    add_wield_event = _adder(
        "add_wield_event",
        "The hero wields that weapon.",
        lambda weapon: [f"{weapon} welds itself to your hand!", f"{weapon} (weapon in hand)"],
    )
    add_wear_event = _adder(
        "add_wear_event", "The hero puts on that armor.", lambda armor: [f"You are now wearing a {armor}"]
    )
    add_kill_event = _adder(
        "add_kill_event", "The hero kills that monster.", lambda monster: [f"You kill the {monster}"]
    )

    def add_amulet_event(
        self,
        reward: float = 1,
        repeatable: bool = False,
        terminal_required: bool = True,
        terminal_sufficient: bool = False,
    ) -> None:
        """The hero puts on an amulet."""
        self._add_message_event(["amulet (being worn)."], reward, repeatable, terminal_required, terminal_sufficient)

    def add_message_event(
        self,
        msgs: Iterable[str],
        reward: float = 1,
        repeatable: bool = False,
        terminal_required: bool = True,
        terminal_sufficient: bool = False,
    ) -> None:
        """Adds a `MessageEvent`."""
        self._add_message_event(msgs, reward, repeatable, terminal_required, terminal_sufficient)

    def _add_message_event(
        self, msgs: Iterable[str], reward: float, repeatable: bool, terminal_required: bool, terminal_sufficient: bool
    ) -> None:
        self.add_event(MessageEvent(reward, repeatable, terminal_required, terminal_sufficient, messages=msgs))

    def add_coordinate_event(
        self,
        coordinates: Sequence[int],
        reward: float = 1,
        repeatable: bool = False,
        terminal_required: bool = True,
        terminal_sufficient: bool = False,
    ) -> None:
        """Adds a `CoordEvent`."""
        self.add_event(CoordEvent(reward, repeatable, terminal_required, terminal_sufficient, coordinates=coordinates))

    def add_location_event(
        self,
        location: str,
        reward: float = 1,
        repeatable: bool = False,
        terminal_required: bool = True,
        terminal_sufficient: bool = False,
    ) -> None:
        """Adds a `LocEvent`."""
        self.add_event(LocEvent(reward, repeatable, terminal_required, terminal_sufficient, loc=location))

    def add_positional_event(
        self,
        place_name: str,
        action_name: str,
        reward: float = 1,
        repeatable: bool = False,
        terminal_required: bool = True,
        terminal_sufficient: bool = False,
    ) -> None:
        """Adds a `LocActionEvent`, such as for "altar" and "pray".

        Raises:
            KeyError: If `action_name` is no member of `nethack.Command`.
        """
        self._add_loc_action_event(place_name, action_name, reward, repeatable, terminal_required, terminal_sufficient)

    def _add_loc_action_event(self, loc: str, action: str, *terms: Any) -> None:
        if action.upper() not in Command.__members__:
            raise KeyError(f"action_name must name a member of nethack.Command, not {action!r}")
        self.add_event(LocActionEvent(*terms, loc=loc.lower(), action=Command[action.upper()]))

    def _payers(self) -> Iterable[RewardFunction]:
        """What the next frame is shown to."""
        return *(event.check for event in self.events if not event.achieved), *self.custom_reward_functions

    def _check_complete(self) -> bool:
        has_enough = any(event.achieved for event in self.events if event.terminal_sufficient)
        return has_enough or all(event.achieved for event in self.events if event.terminal_required)

    def check_episode_end_call(
        self, env: Any, previous_observation: ObservationTuple | None, action: int | None, observation: ObservationTuple
    ) -> bool:
        """Notes what the frame earns, and returns whether the episode is a success."""
        earned = 0.0
        for check in self._payers():
            earned += check(env, previous_observation, action, observation)  # `sum` rounds otherwise
        self._reward += earned
        return self._check_complete()

    def collect_reward(self) -> float:
        """Returns what has been earned since the last call."""
        earned, self._reward = self._reward, 0.0
        return earned

    def reset(self) -> None:
        """Forgets the last episode."""
        self._reward = 0.0
        for event in self.events:
            event.reset()


class SequentialRewardManager(RewardManager):
    """Wants all of its events, in order and at most one a frame, whether or not they are required or sufficient."""

    @functools.cached_property
    def current_event_idx(self) -> int:
        """How many have been achieved."""
        return next((number for number, event in enumerate(self.events) if not event.achieved), len(self.events))

    def _payers(self) -> Iterable[RewardFunction]:
        for event in self.events[self.current_event_idx :][:1]:
            yield event.check
            self.current_event_idx += event.achieved
        yield from self.custom_reward_functions

    def _check_complete(self) -> bool:
        return self.current_event_idx == len(self.events)

    def reset(self) -> None:
        """Forgets the last episode."""
        super().reset()
        self.current_event_idx = 0


class GroupedRewardManager(AbstractRewardManager):
    """Adds up the rewards of other managers, which may be groups too.

    They are checked in order, up to one that is sufficient and complete, which is a success, or one that is required
    and not complete. Getting past the last is a success too.
    """

    def __init__(self) -> None:
        self.reward_managers: list[AbstractRewardManager] = []

    def add_reward_manager(
        self, reward_manager: AbstractRewardManager, terminal_required: bool, terminal_sufficient: bool
    ) -> None:
        """Adds one to the end."""
        reward_manager.terminal_required, reward_manager.terminal_sufficient = terminal_required, terminal_sufficient
        self.reward_managers.append(reward_manager)

    def check_episode_end_call(
        self, env: Any, previous_observation: ObservationTuple | None, action: int | None, observation: ObservationTuple
    ) -> bool:
        """Notes what the frame earns, and returns whether the episode is a success."""
        for member in self.reward_managers:
            is_complete = bool(member.check_episode_end_call(env, previous_observation, action, observation))
            if member.terminal_sufficient if is_complete else member.terminal_required:
                return is_complete
        return True

    def collect_reward(self) -> float:
        """Returns what has been earned since the last call."""
        earned = 0.0
        for member in self.reward_managers:
            earned += member.collect_reward()
        return earned

    def reset(self) -> None:
        """Forgets the last episode."""
        for member in self.reward_managers:
            member.reset()
