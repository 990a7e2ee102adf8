"""Raising KeyboardInterrupt at each line of a call in turn, as Ctrl-C can."""

import sys
from pathlib import Path

import nlewrap

PACKAGE = str(Path(nlewrap.__file__).parent)


def lines_run(call, interrupt_at=None):
    """Calls `call`, and returns the lines of ours that it ran. It is interrupted before the one at that position."""
    lines = []

    def trace(frame, event, argument):
        if not frame.f_code.co_filename.startswith(PACKAGE):
            return None
        if event == "line":
            lines.append((frame.f_code, frame.f_lineno))
            if len(lines) - 1 == interrupt_at:
                raise KeyboardInterrupt
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        call()
    except KeyboardInterrupt:
        assert interrupt_at is not None
    finally:
        sys.settrace(before)
    return lines


def each_interruption(prepare, call):
    """Yields what `prepare` returned, after `call` on it was interrupted: at each line's first turn, and its last."""
    subject = prepare()
    turns = list(enumerate(lines_run(lambda: call(subject))))
    assert turns
    first, last = ({line: position for position, line in order} for order in (turns[::-1], turns))
    for position in sorted({*first.values(), *last.values()}):
        subject = prepare()
        lines_run(lambda: call(subject), position)  # noqa: B023
        yield subject
