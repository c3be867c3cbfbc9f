"""Workloads: ten times the records, ten times the tree, and one very large real tree."""

import shutil
from dataclasses import replace
from pathlib import Path

import digest
import series
import shell
import synthetic
from context import TREE, Bench
from history import check_out
from measure import Contender, Cost, once, race
from shell import git
from table import Row, Section, megabytes, seconds

RECORDS, FILES = 200, 2000
MOST_GROWTH = 12
MOST_BYTES = 300e6


def generated(bench: Bench, records: int, files: int) -> Contender:
    name = f"{records}-records-{files}-files"
    repository = bench.made(f"{name}-git", lambda own: synthetic.write_line(own, files, records))
    base = git(repository, "rev-parse", f"main~{records}")

    def adopt(project: Path) -> None:
        bench.fixstack(project, "init", "--git", repository, "--rev", base)
        bench.fixstack(project, "import", "git", repository, f"{base}..main")

    project = bench.made(f"{name}-project", adopt)
    tip = git(repository, "rev-parse", "main")
    wanted = digest.of_tree(bench.made(f"{name}-wanted", lambda own: check_out(own, repository, tip)))
    return Contender(
        f"{records:,} records, {files:,} files",
        project,
        bench.command("apply"),
        is_right=lambda _: digest.of_tree(project / TREE) == wanted,
        set_up=lambda: series.rewind(bench, project),
    )


def from_nothing(contender: Contender) -> Contender:
    return replace(contender, set_up=lambda: shutil.rmtree(contender.folder / TREE.parent, ignore_errors=True))


def growth(bench: Bench, work: str, small: Contender, large: Contender) -> list[Row]:
    costs = race(bench, work, [small, large])
    before, after, peer = costs[small.name], costs[large.name], f"fixstack, {small.name}"
    return [
        Row.of(f"{work}: time", seconds, after.seconds, (peer, before.seconds), MOST_GROWTH),
        Row.of(f"{work}: memory", megabytes, after.peak_bytes, (peer, before.peak_bytes), MOST_GROWTH),
    ]


def tenfold(bench: Bench) -> Section:
    small = generated(bench, RECORDS, FILES)
    long, wide = generated(bench, 10 * RECORDS, FILES), generated(bench, RECORDS, 10 * FILES)
    rows = [
        *growth(bench, "Ten times the records", small, long),
        *growth(bench, "Ten times the tree", small, wide),
        *growth(bench, "Ten times the tree, first apply", from_nothing(small), from_nothing(wide)),
    ]
    note = (
        "The tenfold rows time `apply` on generated projects: onto the pristine tree, or as a first apply that "
        f"writes every file. Memory is the peak resident set, and cannot read below {megabytes(floor().peak_bytes)}."
    )
    return Section(rows, [note])


def floor() -> Cost:
    return once(Contender("true", Path(), ["true"], lambda _: True))


def patched(bench: Bench, source: Path, touched: set[str]) -> dict[str, str]:
    """The digests of the source's files after GNU patch, which runs on a copy of the touched ones alone."""
    copy, patches = bench.fresh("wanted"), source / "debian/patches"
    for path in touched:
        if (source / path).is_file():
            (copy / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source / path, copy / path)
    for line in (patches / "series").read_text().splitlines():
        for name in line.partition("#")[0].split()[:1]:
            shell.run(copy, ["patch", "-p1", "-tNEF0", "--no-backup-if-mismatch", "-i", patches / name])
    return {path: own for path, own in digest.of_files(source).items() if path not in touched} | digest.of_files(copy)


def large_tree(bench: Bench, source: Path) -> Section:
    """One run of each command."""
    shell.say(f"timing {source}")
    project = bench.fresh("project")
    bench.fixstack(project, "init", "--path", source)
    # The check of `apply` covers the import too.
    importing = once(Contender("import quilt", project, bench.command("import", "quilt", source), lambda _: True))
    fixes = bench.fixstack(project, "list")["fixes"]
    wanted = patched(bench, source, {path for fix in fixes for path in fix["files"]})
    applying = once(
        Contender("apply", project, bench.command("apply"), lambda _: digest.of_files(project / TREE) == wanted)
    )
    rows = [
        Row(
            f"Large tree: `{name}`",
            f"{seconds(cost.seconds)}, {megabytes(cost.peak_bytes)}",
            goal=f"under {megabytes(MOST_BYTES)}",
            is_met=cost.peak_bytes < MOST_BYTES,
        )
        for name, cost in [("import quilt", importing), ("apply", applying)]
    ]
    note = f"The large tree has {len(wanted):,} files and {len(fixes)} patches; one run, checked against GNU patch."
    return Section(rows, [note])
