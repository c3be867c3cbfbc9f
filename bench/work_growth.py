"""Workloads: ten times the fixes in one file, the hunks of one fix, or the records; a huge file, history or tree."""

import json
import shutil
import subprocess
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from functools import partial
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
# Enough rows for a file of 46 MB.
HUGE_ROWS = 1_750_000
MOST_BYTES_FOR_HUGE = 400e6
COMMITS = 4000
MOST_BYTES_FOR_HISTORY = 300e6
MANY_FILES = 20_000
PROJECTS = 5
OUTPUT_FILES = 2000

# The value of a block, by its number from 1.
Values = Callable[[int], str]
Workload = Callable[[Bench, int], Contender]


def source(blocks: int, value: Values, tail: Values = lambda _: "") -> str:
    """Functions of eight lines, of which most repeat. Fixes change the fourth, and upstream may add to the last."""
    return "".join(
        f"int f{n}(int a) {{\n  int r = 0;\n  check(a);\n  v{n} = {value(n)};\n  log(r);\n  return r;\n}}\n{tail(n)}\n"
        for n in range(1, blocks + 1)
    )


def array(rows: int, marked: Container[int]) -> str:
    """One large array, as a generator writes it."""
    lines = (f"  {{{n}, {'MARKED' if n in marked else n * n}}},\n" for n in range(1, rows + 1))
    return "".join(["struct row rows[] = {\n", *lines, "};\n"])


def commit(folder: Path, text: str) -> None:
    (folder / "upstream/a.c").write_text(text)
    git(folder / "upstream", "add", "a.c")
    git(folder / "upstream", "commit", "-qm", "Change")


def start(bench: Bench, folder: Path, text: str) -> Path:
    git(folder, "init", "-qb", "main", "upstream")
    commit(folder, text)
    project = folder / "project"
    (project / "patches").mkdir(parents=True)
    bench.fixstack(project, "init", "--git", "../upstream")
    with (project / "fixstack.yaml").open("a") as manifest:
        manifest.write("author: Bench <bench@example.invalid>\n")
    return project


def add_files(folder: Path, count: int) -> None:
    for number in range(count):
        file = folder / f"upstream/{number % 100}/{number}.c"
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"int other{number};\n")
    git(folder / "upstream", "add", ".")
    git(folder / "upstream", "commit", "-qm", "More")


def add_fix(project: Path, number: int, blocks: Iterable[int]) -> None:
    hunks = (
        f"@@ -{8 * n - 5},3 +{8 * n - 5},3 @@\n   check(a);\n-  v{n} = 0;\n+  v{n} = 1;\n   log(r);\n" for n in blocks
    )
    (project / f"patches/{number}.patch").write_text("--- a/a.c\n+++ b/a.c\n" + "".join(hunks))
    (project / f"fixes/{number:04}-set.yaml").write_text(
        f"title: Set {number}\nrationale: It was unset.\npatch: patches/{number}.patch\n"
        f"tests: [{{name: set, present: 'v{number} = 1;'}}]\nupstream: {{status: candidate}}\n"
    )


def fixes_in_one_file(bench: Bench, count: int) -> Path:
    def make(folder: Path) -> None:
        project = start(bench, folder, source(count, lambda _: "0"))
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
        is_right=lambda _: f"+  v{count} = 1;" in page.read_text(),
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


def check_every_project(bench: Bench, count: int) -> Contender:
    def make(folder: Path) -> None:
        project = start(bench, folder, source(FIXES, lambda _: "0"))
        for number in range(1, 11):
            add_fix(project, number, [number])
        bench.fixstack(project, "render")
        git(folder, "init", "-qb", "main", "host")
        for number in range(count):
            shutil.copytree(project, folder / f"host/deps/{number}")

    return Contender(
        f"{count} projects",
        bench.made(f"{count}-projects", make) / "host",
        bench.command("check"),
        is_right=lambda output: output.count("10 records") == count,
    )


def with_output(bench: Bench, count: int) -> Path:
    """A project with one fix, and a committed copy of a tree of so many files."""

    def make(folder: Path) -> None:
        project = start(bench, folder, source(FIXES, lambda _: "0"))
        add_files(folder, count)
        bench.fixstack(project, "bump", "main")
        with (project / "fixstack.yaml").open("a") as manifest:
            manifest.write("outputs: [{dir: ../vendor}]\n")
        add_fix(project, 1, [1])
        bench.fixstack(project, "verify")

    return bench.made(f"output-{count}", make) / "project"


def check_output(bench: Bench, count: int) -> Contender:
    return Contender(f"{count:,} files", with_output(bench, count), bench.command("check"), partial(has, "1 output"))


def capture_into_output(bench: Bench, count: int) -> Contender:
    project = with_output(bench, count)
    file = project / TREE / "a.c"

    def edit() -> None:
        file.write_text(file.read_text() + "// More.\n")

    def is_right(_: str) -> bool:
        return (project / "../vendor/a.c").read_text() == file.read_text()

    return Contender(f"{count:,} files", project, bench.command("capture", "1"), is_right, edit)


@dataclass(frozen=True)
class Versions:
    """One file at the pin, with the fix, and upstream. Nothing is `merged` where every hunk is to conflict."""

    pinned: str
    fixed: str
    upstream: str
    merged: str | None


def bump(bench: Bench, name: str, hunks: int, versions: Versions) -> Contender:
    def make(folder: Path) -> None:
        project = start(bench, folder, versions.pinned)
        bench.fixstack(project, "new", "Set the values")
        (project / TREE / "a.c").write_text(versions.fixed)
        bench.fixstack(project, "capture")
        commit(folder, versions.upstream)

    folder = bench.made(f"{name}-{hunks}", make)
    copy = folder / "copy"

    def rewind() -> None:
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(folder / "project", copy, ignore=shutil.ignore_patterns(".fixstack"))
        bench.fixstack(copy, "apply")

    def is_right(_: str) -> bool:
        text = (copy / TREE / "a.c").read_text()
        return text.count("<<<<<<<") == hunks if versions.merged is None else text == versions.merged

    exits = (1,) if versions.merged is None else (0,)
    return Contender(f"{hunks:,} hunks", copy, bench.command("bump", "main"), is_right, rewind, exits)


def clean_bump(bench: Bench, count: int) -> Contender:
    """Upstream adds a line to every function, so no hunk stays at its line."""
    versions = Versions(
        pinned=source(count, lambda _: "0"),
        fixed=source(count, lambda _: "1"),
        upstream=source(count, lambda _: "0", lambda _: "\n// Next."),
        merged=source(count, lambda _: "1", lambda _: "\n// Next."),
    )
    return bump(bench, "clean", count, versions)


def conflicting_bump(bench: Bench, count: int) -> Contender:
    versions = Versions(
        pinned=source(count, lambda _: "0"),
        fixed=source(count, lambda _: "1"),
        upstream=source(count, lambda _: "2"),
        merged=None,
    )
    return bump(bench, "conflicting", count, versions)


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
    ours = {1, HUGE_ROWS // 2}
    theirs = {HUGE_ROWS // 3, HUGE_ROWS}
    versions = Versions(
        pinned=array(HUGE_ROWS, ()),
        fixed=array(HUGE_ROWS, ours),
        upstream=array(HUGE_ROWS, theirs),
        merged=array(HUGE_ROWS, ours | theirs),
    )
    work = f"`bump` of a file of {megabytes(len(versions.pinned))}"
    shell.say(f"timing {work}")
    cost = once(bump(bench, "huge", len(ours), versions))
    return Row(
        work,
        f"{seconds(cost.seconds)}, {megabytes(cost.peak_bytes)}",
        goal=f"under {megabytes(MOST_BYTES_FOR_HUGE)}",
        is_met=cost.peak_bytes < MOST_BYTES_FOR_HUGE,
    )


def long_history(bench: Bench) -> list[Row]:
    """A fix of one line is captured and audited, in a file that upstream has changed thousands of times."""

    def make(folder: Path) -> None:
        lines = [f"  int value_{n} = compute(first_{n}, second_{n});\n" for n in range(COMMITS)]
        git(folder, "init", "-qb", "main", "upstream")
        with subprocess.Popen(
            ["git", "fast-import", "--quiet"], cwd=folder / "upstream", stdin=subprocess.PIPE
        ) as feed:
            assert feed.stdin
            for number in range(COMMITS):
                lines[number * 37 % COMMITS] = f"  int value_{number} = compute_again({number});\n"
                text = "".join(lines)
                head = f"commit refs/heads/main\ncommitter Bench <bench@example.invalid> {number + 1} +0000\ndata 0\n"
                feed.stdin.write(f"{head}M 100644 inline a.c\ndata {len(text)}\n{text}\n".encode())

    upstream = bench.made("long-history", make) / "upstream"
    project = bench.fresh("long-history-project")
    bench.fixstack(project, "init", "--git", upstream)
    bench.fixstack(project, "new", "One line")
    file = project / TREE / "a.c"
    file.write_text("  extra();\n" + file.read_text())

    rows = []
    for command, says in [("capture", "captured into fix 1"), ("audit", "no upstream commit")]:
        cost = once(Contender(command, project, bench.command(command), partial(has, says)))
        rows.append(
            Row(
                f"`{command}` in a file with {COMMITS:,} upstream commits",
                f"{seconds(cost.seconds)}, {megabytes(cost.peak_bytes)}",
                goal=f"under {megabytes(MOST_BYTES_FOR_HISTORY)}",
                is_met=cost.peak_bytes < MOST_BYTES_FOR_HISTORY,
            )
        )
    return rows


def has(part: str, output: str) -> bool:
    return part in output


def prove_in_place(bench: Bench) -> Row:
    """Tests that only search the tree are proven in memory, however many files it has."""

    def make(folder: Path) -> None:
        project = start(bench, folder, source(FIXES, lambda _: "0"))
        add_files(folder, MANY_FILES)
        bench.fixstack(project, "bump", "main")
        for number in range(1, FIXES + 1):
            add_fix(project, number, [number])
        bench.fixstack(project, "verify")

    project = bench.made("many-files", make) / "project"

    def proving(name: str, *flags: str) -> Contender:
        command = bench.command("--json", "verify", "--prove", *flags)
        return Contender(name, project, command, lambda output: of_each_fix(output, "proof") == ["proven"] * FIXES)

    work = f"`verify --prove --in-place`, {FIXES} source proofs in {MANY_FILES:,} files"
    costs = race(bench, work, [proving("in place", "--in-place"), proving("plain")])
    return Row.of(work, seconds, costs["in place"].seconds, ("plain `--prove`", costs["plain"].seconds), 2)


def tenfold(bench: Bench) -> Section:
    rows = [
        *growth(bench, "`report`", report, FIXES, MOST_GROWTH),
        *growth(bench, "`export`", export, FIXES, MOST_GROWTH),
        *growth(bench, "`verify --prove`", prove, FIXES, MOST_GROWTH),
        *growth(bench, "A clean `bump`", clean_bump, HUNKS, MOST_GROWTH),
        *growth(bench, "A `bump` in conflict", conflicting_bump, HUNKS, MOST_GROWTH),
        *growth(bench, "`check`", check, RECORDS, MOST_GROWTH_OF_CHECK),
        huge_file(bench),
        *long_history(bench),
        prove_in_place(bench),
    ]
    note = "In the growth rows all fixes and hunks are in one file, which has a function of eight lines for each."
    return Section(rows, [note])


def of_hosts(bench: Bench) -> Section:
    rows = [
        *growth(bench, "`check` at a host's root", check_every_project, PROJECTS, MOST_GROWTH),
        *growth(bench, "`check` of an output", check_output, OUTPUT_FILES, MOST_GROWTH),
        *growth(bench, "`capture` into an output", capture_into_output, OUTPUT_FILES, MOST_GROWTH),
    ]
    return Section(rows, ["Each project of the host has ten fixes."])
