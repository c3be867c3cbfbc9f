"""Workloads: ten times the fixes in one file, the hunks of one fix, or the records; and one huge file."""

import json
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

import shell
from context import TREE, Bench
from measure import Contender, once, race
from shell import git
from table import Row, Section, megabytes, seconds

FIXES = 50
HUNKS = 2000
RECORDS = 500
MOST_GROWTH = 15
MOST_GROWTH_OF_CHECK = 12
# Enough blocks for a file of 46 MB.
HUGE_BLOCKS = 418_000
MOST_BYTES_FOR_HUGE = 400e6

# The value of a block, by its number from 1.
Values = Callable[[int], str]
Workload = Callable[[Bench, int], Contender]


def source(blocks: int, value: Values, tail: Values = lambda _: "") -> str:
    """Blocks of eight lines. Fixes change the fourth, and upstream may change the last."""
    return "".join(
        f"int a{n};\nint b{n};\nint c{n};\nint v{n} = {value(n)};\n"
        f"int d{n};\nint e{n};\nint f{n};\nint g{n}{tail(n)};\n"
        for n in range(1, blocks + 1)
    )


def commit(folder: Path, text: str) -> None:
    (folder / "upstream/a.c").write_text(text)
    git(folder / "upstream", "add", "a.c")
    git(folder / "upstream", "commit", "-qm", "Change")


def start(bench: Bench, folder: Path, blocks: int) -> Path:
    git(folder, "init", "-qb", "main", "upstream")
    commit(folder, source(blocks, lambda _: "0"))
    project = folder / "project"
    (project / "patches").mkdir(parents=True)
    bench.fixstack(project, "init", "--git", "../upstream")
    with (project / "fixstack.yaml").open("a") as manifest:
        manifest.write("author: Bench <bench@example.invalid>\n")
    return project


def add_fix(project: Path, number: int, blocks: Iterable[int]) -> None:
    hunks = (
        f"@@ -{8 * n - 5},3 +{8 * n - 5},3 @@\n int c{n};\n-int v{n} = 0;\n+int v{n} = 1;\n int d{n};\n" for n in blocks
    )
    (project / f"patches/{number}.patch").write_text("--- a/a.c\n+++ b/a.c\n" + "".join(hunks))
    (project / f"fixes/{number:04}-set.yaml").write_text(
        f"title: Set {number}\nrationale: It was unset.\npatch: patches/{number}.patch\n"
        f"tests: [{{name: set, present: 'v{number} = 1;'}}]\nupstream: {{status: candidate}}\n"
    )


def fixes_in_one_file(bench: Bench, count: int) -> Path:
    def make(folder: Path) -> None:
        project = start(bench, folder, count)
        for number in range(1, count + 1):
            add_fix(project, number, [number])
        bench.fixstack(project, "verify", "--record")

    return bench.made(f"{count}-fixes", make) / "project"


def report(bench: Bench, count: int) -> Contender:
    project = fixes_in_one_file(bench, count)
    page = project / "report.html"
    return Contender(
        f"{count:,} fixes",
        project,
        bench.command("report", "--html", page),
        is_right=lambda _: f"+int v{count} = 1;" in page.read_text(),
        set_up=lambda: page.unlink(missing_ok=True),
    )


def export(bench: Bench, count: int) -> Contender:
    project = fixes_in_one_file(bench, count)
    out = project.parent / "out"
    return Contender(
        f"{count:,} fixes",
        project,
        bench.command("export", "--out", out),
        is_right=lambda _: len(list(out.glob("*/*.patch"))) == count,
        set_up=lambda: shutil.rmtree(out, ignore_errors=True),
    )


def of_each_fix(output: str, field: str) -> list[str]:
    return [fix[field] for fix in json.loads(output)["fixes"]]


def prove(bench: Bench, count: int) -> Contender:
    return Contender(
        f"{count:,} fixes",
        fixes_in_one_file(bench, count),
        bench.command("--json", "verify", "--prove"),
        is_right=lambda output: of_each_fix(output, "proof") == ["proven"] * count,
    )


def check(bench: Bench, count: int) -> Contender:
    return Contender(
        f"{count:,} records",
        fixes_in_one_file(bench, count),
        bench.command("check"),
        is_right=lambda output: output.startswith(f"{count} records"),
    )


def bump(bench: Bench, name: str, blocks: int, changed: range, upstream: str, wanted: str | None) -> Contender:
    """Bumps one fix to the text `upstream`. Nothing is `wanted` where every hunk is to conflict."""

    def make(folder: Path) -> None:
        project = start(bench, folder, blocks)
        add_fix(project, 1, changed)
        bench.fixstack(project, "render")
        commit(folder, upstream)

    folder = bench.made(f"{name}-{blocks}", make)
    copy = folder / "copy"

    def rewind() -> None:
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(folder / "project", copy)
        bench.fixstack(copy, "apply")

    def is_right(_: str) -> bool:
        text = (copy / TREE / "a.c").read_text()
        return text.count("<<<<<<<") == len(changed) if wanted is None else text == wanted

    exits = (1,) if wanted is None else (0,)
    return Contender(f"{len(changed):,} hunks", copy, bench.command("bump", "main"), is_right, rewind, exits)


def clean_bump(bench: Bench, count: int) -> Contender:
    upstream = source(count, lambda _: "0", lambda _: " = 2")
    wanted = source(count, lambda _: "1", lambda _: " = 2")
    return bump(bench, "clean", count, range(1, count + 1), upstream, wanted)


def conflicting_bump(bench: Bench, count: int) -> Contender:
    return bump(bench, "conflicting", count, range(1, count + 1), source(count, lambda _: "2"), None)


def growth(bench: Bench, work: str, workload: Workload, size: int, goal: float) -> list[Row]:
    small = workload(bench, size)
    large = workload(bench, 10 * size)
    costs = race(bench, work, [small, large])

    before = costs[small.name]
    after = costs[large.name]
    work = f"{work}, {large.name}"
    peer = f"fixstack, {small.name}"
    return [
        Row.of(f"{work}: time", seconds, after.seconds, (peer, before.seconds), goal),
        Row.of(f"{work}: memory", megabytes, after.peak_bytes, (peer, before.peak_bytes), goal),
    ]


def huge_file(bench: Bench) -> Row:
    def tail(block: int) -> str:
        return " = 2" if block == HUGE_BLOCKS else ""

    upstream = source(HUGE_BLOCKS, lambda _: "0", tail)
    wanted = source(HUGE_BLOCKS, lambda block: "1" if block == 1 else "0", tail)
    work = f"`bump` of a file of {megabytes(len(upstream))}"
    shell.say(f"timing {work}")
    cost = once(bump(bench, "huge", HUGE_BLOCKS, range(1, 2), upstream, wanted))
    return Row(
        work,
        f"{seconds(cost.seconds)}, {megabytes(cost.peak_bytes)}",
        goal=f"under {megabytes(MOST_BYTES_FOR_HUGE)}",
        is_met=cost.peak_bytes < MOST_BYTES_FOR_HUGE,
    )


def tenfold(bench: Bench) -> Section:
    rows = [
        *growth(bench, "`report`", report, FIXES, MOST_GROWTH),
        *growth(bench, "`export`", export, FIXES, MOST_GROWTH),
        *growth(bench, "`verify --prove`", prove, FIXES, MOST_GROWTH),
        *growth(bench, "A clean `bump`", clean_bump, HUNKS, MOST_GROWTH),
        *growth(bench, "A `bump` in conflict", conflicting_bump, HUNKS, MOST_GROWTH),
        *growth(bench, "`check`", check, RECORDS, MOST_GROWTH_OF_CHECK),
        huge_file(bench),
    ]
    note = "In the growth rows all fixes and hunks are in one file, which has eight lines for each of them."
    return Section(rows, [note])
