"""Making a call take effect whole or not at all, among other threads and Ctrl-C.

An exception from a signal handler can come between any two lines. So native code owns whatever it uses, and changes
it in one call. These helpers cover the little that Python must do around that call.
"""

from __future__ import annotations

import functools
import operator
import sys
import threading
import warnings
from collections.abc import Callable
from typing import Any, TypeVar, cast

from nlewrap.errors import CallOrderError

BUSY = "another thread is using this game or vector env; give each thread its own"

_Method = TypeVar("_Method", bound=Callable[..., Any])

# Who is in a call, under the key 0. `dict.setdefault` claims it in one step, and never waits.
Claim = dict[int, object]


def exclusive(claim_of: Callable[[Any], Claim], identify: Callable[[], object]) -> Callable[[_Method], _Method]:
    """Returns a decorator that refuses a method while another caller is in any that shares its claim.

    With `threading.get_ident` as `identify`, a thread's calls may nest. With `object`, they may not.
    """

    def decorate(method: _Method) -> _Method:
        @functools.wraps(method)
        def call(self: Any, *arguments: Any, **named: Any) -> Any:
            claim, caller = claim_of(self), identify()
            if claim and claim.get(0) == caller:
                return method(self, *arguments, **named)
            try:
                try:
                    if claim.setdefault(0, caller) is not caller:
                        raise CallOrderError(BUSY)
                    return method(self, *arguments, **named)
                finally:
                    if claim.get(0) is caller:
                        del claim[0]
            except BaseException:  # which may have struck in the `finally`
                if claim.get(0) is caller:
                    del claim[0]
                raise

        return cast(_Method, call)

    return decorate


# For the methods of anything that has a `claim`.
one_thread_per_claim = exclusive(operator.attrgetter("claim"), threading.get_ident)


def change_and_follow(change: Callable[[], None], revision: Callable[[], int], follow: Callable[[], None]) -> None:
    """Calls `change`, and then `follow` if `revision` has moved, whatever is raised meanwhile.

    `follow` must be safe to repeat.
    """
    before = revision()
    try:
        change()
        follow()
    except BaseException:
        if revision() != before:
            follow()
        raise


def finish_if_interrupted(change: Callable[[], None]) -> None:
    """For a change that is made in native code and then in Python, and is safe to repeat."""
    try:
        change()
    except BaseException:
        change()
        raise


def warn_from_outside(message: str, category: type[Warning]) -> None:
    """Gives the warning the place of the nearest caller that is not ours."""
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_globals.get("__name__", "").startswith("nlewrap."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
