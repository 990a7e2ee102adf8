"""Runs commands in a network namespace that has only loopback.

Ray's start-up probes cloud metadata addresses, so the tests and benchmarks start it nowhere else.
"""

import fcntl
import os
import socket
import struct
import subprocess
import sys

# With a PID namespace too, Ray's daemons end when the command does.
UNSHARE = ("unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc")
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def is_isolated() -> bool:
    return [name for _, name in socket.if_nameindex()] == ["lo"] and os.environ.get("RAY_USAGE_STATS_ENABLED") == "0"


def isolated(*command: str) -> list[str]:
    return [*UNSHARE, sys.executable, os.path.abspath(__file__), *command]


def why_unavailable() -> str | None:
    try:
        trial = subprocess.run(isolated("true"), capture_output=True, text=True, timeout=60)
    except FileNotFoundError as error:
        return f"can't make a network namespace: {error}"
    return f"can't make a network namespace: {trial.stderr.strip()}" if trial.returncode else None


if __name__ == "__main__":
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if not is_isolated():
        sys.exit(f"the namespace has more than loopback: {socket.if_nameindex()}")
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    sys.exit(subprocess.call(sys.argv[1:]))
