"""Laying a user's rules over those that a task has made from its arguments."""

from __future__ import annotations

from nlewrap.rules._rules import Rules
from nlewrap.rules._term import Term, as_term, operands_first
from nlewrap.rules._vocabulary import ascended, game_over, steps


def _replaced(root: Term, kind: str, replacement: Term) -> Term:
    new: dict[int, Term] = {}
    for term in operands_first([root]):
        operands = [new[id(operand)] for operand in term._operands]
        new[id(term)] = replacement if term._kind == kind else Term(term._kind, operands, term._argument)
    return new[id(root)]


def laid_over(own: Rules, given: Rules) -> Rules:
    """What `given` leaves out, and its `task_reward`, become those of `own`, which has a reward and a success."""
    reward, success = (as_term(0 if term is None else term) for term in (own.reward, own.success))
    # An ending that reads the task's reward gets the one for the task's own success, or it would depend on itself.
    for_endings = _replaced(reward, "succeeded", success & steps & (ascended | ~game_over))

    def ending(term: Term | None, default: Term | None) -> Term | None:
        return default if term is None else _replaced(term, "task_reward", for_endings)

    parts = {name: _replaced(part, "task_reward", reward) for name, part in given.parts.items()}
    whole = reward if given.reward is None else _replaced(given.reward, "task_reward", reward)
    return Rules(parts or whole, ending(given.success, success), ending(given.failure, None))
