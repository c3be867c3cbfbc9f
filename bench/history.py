"""An upstream's history, as the workloads need it, and scratch repositories that borrow its objects."""

from dataclasses import dataclass
from pathlib import Path

from shell import git

SERIES_COMMITS = 500


@dataclass(frozen=True)
class PullRequest:
    number: int
    is_merged: bool
    head: str


@dataclass(frozen=True)
class History:
    name: str
    # Never written.
    repository: Path
    tip: str
    pull_base: str
    pull_requests: list[PullRequest]
    fork_base: str
    fork: str
    # A project that carries the fork as a layer.
    fork_project: Path


def borrow(folder: Path, repository: Path) -> None:
    """Makes a repository with no refs that reads the other's objects."""
    git(folder, "init", "-q", "--template=", "--initial-branch=scratch")
    git(folder, "config", "gc.auto", "0")
    git(folder, "config", "maintenance.auto", "false")
    objects = git(repository, "rev-parse", "--path-format=absolute", "--git-path", "objects")
    (folder / ".git/objects/info/alternates").write_text(f"{objects}\n")


def restore(checkout: Path, commit: str) -> None:
    git(checkout, "checkout", "-qf", "--detach", commit)
    git(checkout, "clean", "-qffdx")
    git(checkout, "update-index", "-q", "--refresh")


def check_out(folder: Path, repository: Path, commit: str) -> None:
    borrow(folder, repository)
    restore(folder, commit)
