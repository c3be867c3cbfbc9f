"""The results as Markdown, with the hardware and the tools' versions."""

import os
import platform
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import shell
from measure import Cost


@dataclass(frozen=True)
class Row:
    work: str
    ours: str
    peer: str = ""
    theirs: str = ""
    ratio: str = ""
    goal: str = ""
    is_met: bool | None = None

    @staticmethod
    def of(work: str, unit: Callable[[float], str], ours: float, peer: tuple[str, float], goal: float | None) -> "Row":
        name, theirs = peer
        ratio = ours / theirs
        verdict = ("", None) if goal is None else (f"≤ {goal:g}", ratio <= goal)
        return Row(work, unit(ours), name, unit(theirs), f"{ratio:.3g}", *verdict)

    def markdown(self) -> str:
        result = {True: "met", False: "**missed**", None: ""}[self.is_met]
        return f"| {' | '.join([self.work, self.ours, self.peer, self.theirs, self.ratio, self.goal, result])} |"


@dataclass(frozen=True)
class Section:
    rows: list[Row]
    notes: list[str]


def seconds(value: float) -> str:
    return f"{value * 1000:.1f} ms" if value < 1 else f"{value:.2f} s"


def megabytes(value: float) -> str:
    return f"{value / 1e6:.0f} MB"


def against(work: str, costs: dict[str, Cost], goals: dict[str, float]) -> list[Row]:
    """A row for each peer. One that has a goal and did not run is shown, neither met nor missed."""
    ours = costs["fixstack"].seconds
    peers = [name for name in costs if name != "fixstack"]
    return [Row.of(work, seconds, ours, (name, costs[name].seconds), goals.get(name)) for name in peers] + [
        Row(work, seconds(ours), name, "not installed", goal=f"≤ {goal:g}")
        for name, goal in goals.items()
        if name not in costs
    ]


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text() if info.exists() else "")
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    processor = model[1] if model else platform.machine()
    return f"{processor}, {os.cpu_count()} cores, {memory:.0f} GiB, {platform.system()} {platform.release()}"


def version(program: str | Path) -> str:
    said = shell.run(Path(), [program, "--version"], exits=range(256)).decode(errors="replace")
    number = re.search(r"\d+(\.\d+)+", said)
    return number[0] if number else "of unknown version"


def markdown(sections: list[Section], binary: Path, runs: int) -> str:
    programs: dict[str, str | Path] = {"fixstack": binary, "git": "git", "rapidquilt": "rapidquilt"}
    programs |= {"quilt": "quilt", "StGit": "stg"}
    tools = ", ".join(f"{name} {version(program)}" for name, program in programs.items() if shutil.which(program))
    notes = [
        f"Wall-time medians of interleaved runs: {runs} of each tool, 1 of a slow peer. Every result was checked.",
        *dict.fromkeys(note for section in sections for note in section.notes),
        f"Hardware: {hardware()}.",
        f"Tools: {tools}.",
    ]
    head = ["| Work | fixstack | Peer | Peer's figure | Ratio | Goal | Result |", "|---|--:|---|--:|--:|---|---|"]
    rows = [row.markdown() for section in sections for row in section.rows]
    return "\n".join([*head, *rows, "", *(f"- {note}" for note in notes)])
