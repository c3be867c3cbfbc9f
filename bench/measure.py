"""Interleaved runs and their medians."""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Container
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import shell
from context import Bench


@dataclass(frozen=True)
class Contender:
    name: str
    folder: Path
    command: shell.Command
    # Is given the command's output.
    is_right: Callable[[str], bool]
    set_up: Callable[[], object] = lambda: None
    exits: Container[int] = (0,)
    is_slow: bool = False


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: float


def once(contender: Contender) -> Cost:
    contender.set_up()
    os.sync()
    # fixstack does not trust the time of a file that changed a moment ago, and no person is that quick.
    time.sleep(0.05)
    with tempfile.NamedTemporaryFile() as log:
        stopwatch: shell.Command = [sys.executable, "-ISB", Path(__file__).with_name("stopwatch.py"), log.name]
        code, seconds, peak = shell.run(contender.folder, [*stopwatch, *contender.command]).split()
        output = log.read()
    shell.require_exit(contender.command, contender.folder, int(code), contender.exits, output)
    shell.require(
        contender.is_right(output.decode(errors="replace")),
        f"{contender.name} gave a wrong result in {contender.folder}; use --keep to look at it",
    )
    return Cost(float(seconds), float(peak))


def race(bench: Bench, work: str, contenders: list[Contender]) -> dict[str, Cost]:
    """Leaves out tools that are not installed. A slow one runs once, if asked for."""
    shell.say(f"timing {work}")
    present = [own for own in contenders if shutil.which(own.command[0]) and (bench.slow_peers or not own.is_slow)]
    costs: dict[str, list[Cost]] = {own.name: [] for own in present}
    quick = [own for own in present if not own.is_slow]
    for turn in range(bench.runs):
        first = turn % len(quick)
        for own in quick[first:] + quick[:first]:
            costs[own.name].append(once(own))
    costs.update({own.name: [once(own)] for own in present if own.is_slow})
    return {
        name: Cost(median(cost.seconds for cost in runs), median(cost.peak_bytes for cost in runs))
        for name, runs in costs.items()
    }
