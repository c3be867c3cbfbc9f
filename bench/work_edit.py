"""Workload: change one line of the second patch, and bring the tree up to date."""

import time
from pathlib import Path

import digest
import series
import shell
from context import TREE, Bench
from history import History, restore
from measure import Contender, race
from shell import git
from table import Section, against

REPLAY = 'git replay --onto "$1" "$2..replayed" | git update-ref --stdin; git reset -q --keep replayed'


def surviving_line(stack: series.Series) -> tuple[str, bytes]:
    """A file, and a line that patch 2 adds to it, that lasts to the end, and that no other patch quotes."""
    texts = [path.read_bytes() for path in stack.patches]
    everything = b"".join(texts)
    path = ""
    for line in texts[1].splitlines():
        if line.startswith(b"+++ "):
            path = line.decode().removeprefix("+++ b/")
        elif line.startswith(b"+") and everything.count(line[1:]) == 1:
            file = stack.checkout / path
            if file.is_file() and file.read_bytes().count(line[1:]) == 1:
                return path, line[1:]
    raise shell.Failure("patch 2 adds no line that lasts to the end")


def edit(bench: Bench, history: History) -> Section:
    stack = series.of(bench, history)
    checkout, project = stack.checkout, stack.project
    path, line = surviving_line(stack)

    def change(file: Path) -> None:
        file.write_bytes(file.read_bytes().replace(line, line + b" // edited"))

    change(checkout / path)
    wanted = digest.of_tree(checkout)
    second = git(checkout, "rev-parse", f"{stack.top}~{len(stack.patches) - 2}")
    restore(checkout, second)
    change(checkout / path)
    git(checkout, "commit", "-qa", "--amend", "--no-edit")
    amended = git(checkout, "rev-parse", "HEAD")
    restore(checkout, stack.top)
    # Until a file is a second older than the index, git reads it to be sure.
    time.sleep(1.1)

    def rewind_git() -> None:
        restore(checkout, stack.top)
        git(checkout, "branch", "-f", "replayed", stack.top)

    [patch] = (project / "patches").glob("0002-*")
    original = stack.patches[1].read_bytes()

    def edit_patch() -> None:
        patch.write_bytes(original)
        bench.fixstack(project, "apply")
        change(patch)

    def peer(name: str, command: shell.Command, is_slow: bool = False) -> Contender:
        return Contender(
            name, checkout, command, lambda _: digest.of_tree(checkout) == wanted, rewind_git, is_slow=is_slow
        )

    contenders = [
        Contender(
            "fixstack", project, bench.command("apply"), lambda _: digest.of_tree(project / TREE) == wanted, edit_patch
        ),
        peer("git rebase", ["git", "rebase", "-q", "--onto", amended, second], is_slow=True),
    ]
    notes = [stack.note, "After the edit, `apply` writes one file of the tree. Git's amended commit is made untimed."]
    if "replay" in git(checkout, "--list-cmds=main").split():
        contenders.insert(1, peer("git replay + reset --keep", shell.script(REPLAY, amended, second)))
    work = f"Edit patch 2 of {len(stack.patches)}, apply again"
    try:
        edit_patch()
        report = bench.fixstack(project, "apply")
        touched = report["written"] + report["removed"]
        shell.require(touched == [path], f"the edit of {path} made fixstack write {touched}")
        costs = race(bench, work, contenders)
    finally:
        patch.write_bytes(original)
    return Section(against(work, costs, {"git replay + reset --keep": 0.2}), notes)
