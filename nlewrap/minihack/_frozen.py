"""A reward manager that has become native rules. It refuses any change, since the rules would miss it."""

from __future__ import annotations

from typing import Any, NoReturn

_WHY = (
    "an env runs this reward manager natively, so it can't be changed and has no progress to read. Use a copy of it "
    "for another env, or start the program with `nlewrap run`, which reads managers live"
)
_PROGRESS = ("achieved", "status", "current_event_idx")
_SAVED = "_progress_when_frozen"


class _FrozenList(tuple[Any, ...]):
    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(_WHY)

    def __setitem__(self, index: Any, value: Any) -> NoReturn:
        raise TypeError(_WHY)


class Freezable:
    """The base of events and managers. A copy of a frozen one is free."""

    def __setattr__(self, name: str, value: Any) -> None:
        if _SAVED in vars(self):
            raise AttributeError(f"can't set {name}: {_WHY}")
        super().__setattr__(name, value)

    def __getattr__(self, name: str) -> Any:
        if name in _PROGRESS and _SAVED in vars(self):
            raise AttributeError(f"can't read {name}: {_WHY}")
        return super().__getattribute__(name)

    def __getstate__(self) -> dict[str, Any]:
        state: dict[str, Any] = {
            name: list(one) if type(one) is _FrozenList else one for name, one in vars(self).items()
        }
        progress: dict[str, Any] = state.pop(_SAVED, {})
        return state | progress


def is_frozen(part: Any) -> bool:
    return hasattr(part, _SAVED)


def freeze(part: Any) -> None:
    """Also freezes the events and managers in it."""
    if isinstance(part, Freezable) and not is_frozen(part):
        state = vars(part)
        state[_SAVED] = {name: state.pop(name) for name in _PROGRESS if name in state}
        for name in [name for name, one in state.items() if type(one) is list]:
            state[name] = _FrozenList(state[name])
            for member in state[name]:
                freeze(member)
