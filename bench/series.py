"""A history's last commits as patches: a quilt series, a git branch and a fixstack project."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import digest
from context import Bench
from history import SERIES_COMMITS, History, check_out, restore
from shell import git


@dataclass(frozen=True)
class Series:
    base: str
    # The patches as commits on the base, in `checkout`.
    top: str
    patches: list[Path]
    checkout: Path
    project: Path
    # Of the tree with every patch, as `git am` made it.
    digest: str
    note: str


def write_patches(folder: Path, repository: Path, base: str, tip: str) -> None:
    """The `series` file leaves out empty commits, and binary ones, which quilt and rapidquilt cannot apply."""
    git(repository, "format-patch", "-q", "--no-signature", "-o", folder, f"{base}..{tip}")
    texts = {path.name: path.read_bytes() for path in sorted(folder.iterdir())}
    usable = [name for name, text in texts.items() if b"\ndiff --git " in text and not is_binary(text)]
    (folder / "series").write_text("".join(f"{name}\n" for name in usable))


def is_binary(patch: bytes) -> bool:
    return b"\nGIT binary patch\n" in patch


def adopt(bench: Bench, project: Path, repository: Path, base: str, patches: Path) -> None:
    bench.fixstack(project, "init", "--git", repository, "--rev", base)
    bench.fixstack(project, "import", "quilt", patches)


def rewind(bench: Bench, project: Path) -> None:
    """Back to the pristine tree, in a project that has been applied before."""
    bench.fixstack(project, "apply")
    bench.fixstack(project, "apply", "--upto", "0")


def forget(bench: Bench, project: Path) -> None:
    """Back to the pristine tree, with nothing kept that could spare the next `apply` its work."""
    shutil.rmtree(project / ".fixstack", ignore_errors=True)
    bench.fixstack(project, "apply", "--upto", "0")
    (project / ".fixstack/state/index").unlink(missing_ok=True)


def of(bench: Bench, history: History) -> Series:
    base = git(history.repository, "rev-parse", f"{history.tip}~{SERIES_COMMITS}")
    folder = bench.made("series-patches", lambda own: write_patches(own, history.repository, base, history.tip))
    patches = [folder / name for name in (folder / "series").read_text().split()]

    def commit_patches(checkout: Path) -> None:
        check_out(checkout, history.repository, base)
        git(checkout, "am", "-q", "--keep-cr", *patches)
        git(checkout, "tag", "top")
        git(checkout, "repack", "-qadl")

    checkout = bench.made("series-git", commit_patches)
    restore(checkout, "top")
    project = bench.made("series-project", lambda own: adopt(bench, own, history.repository, base, folder))
    binary = sum(is_binary(path.read_bytes()) for path in folder.glob("*.patch"))
    note = (
        f"The {len(patches)} patches are the last {SERIES_COMMITS} {history.name} commits up to {history.tip[:8]}, "
        f"less {SERIES_COMMITS - len(patches) - binary} empty and {binary} binary."
    )
    return Series(base, git(checkout, "rev-parse", "top"), patches, checkout, project, digest.of_tree(checkout), note)
