"""Untimed subprocesses, in an environment that the user's settings cannot reach."""

import os
import shlex
import subprocess
import sys
from collections.abc import Container, Sequence
from pathlib import Path

Command = Sequence[str | Path]


class Failure(Exception):
    """An input is missing, or a tool failed or gave a wrong result."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Failure(otherwise)


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def isolate(cache: Path) -> None:
    for name in [name for name in os.environ if name.startswith(("GIT_", "QUILT_", "FIXSTACK_"))]:
        del os.environ[name]
    os.environ.update(XDG_CACHE_HOME=str(cache), GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1", LC_ALL="C")
    for role in ("AUTHOR", "COMMITTER"):
        os.environ.update({f"GIT_{role}_NAME": "Bench", f"GIT_{role}_EMAIL": "bench@example.invalid"})


def require_exit(command: Command, folder: Path, code: int, exits: Container[int], said: bytes) -> None:
    shown = shlex.join(map(str, command))[:300]
    require(code in exits, f"`{shown}` exited {code} in {folder}:\n{said[-2000:].decode(errors='replace')}")


def run(folder: Path, command: Command, exits: Container[int] = (0,), feed: bytes = b"") -> bytes:
    done = subprocess.run(command, cwd=folder, input=feed, capture_output=True, check=False)
    require_exit(command, folder, done.returncode, exits, done.stderr or done.stdout)
    return done.stdout


def git(folder: Path, *arguments: str | Path) -> str:
    return run(folder, ["git", *arguments]).decode(errors="replace").strip()


def script(text: str, *arguments: str) -> Command:
    return ["sh", "-ec", text, "sh", *arguments]
