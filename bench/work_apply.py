"""Workloads: apply the series to a pristine tree, and again with nothing changed."""

import shutil
import time
from collections.abc import Callable
from pathlib import Path

import digest
import series
import shell
from context import TREE, Bench
from history import History, check_out, restore
from measure import Contender, race
from shell import git
from table import Section, against


def pristine(bench: Bench, history: History) -> Section:
    stack = series.of(bench, history)
    patches = stack.patches[0].parent
    checkout = bench.made("apply-peer", lambda own: check_out(own, stack.checkout, stack.base))

    def rewind() -> None:
        restore(checkout, stack.base)
        shutil.copy(patches / "series", checkout)

    def start_stgit() -> None:
        check_out(bench.fresh("apply-stgit"), stack.checkout, stack.base)
        git(stgit, "switch", "-qc", "stack")
        shell.run(stgit, ["stg", "init"])
        mailbox.write_bytes(b"".join(patch.read_bytes() for patch in stack.patches))

    def peer(name: str, command: shell.Command, is_slow: bool = False) -> Contender:
        return Contender(
            name, checkout, command, lambda _: digest.of_tree(checkout) == stack.digest, rewind, is_slow=is_slow
        )

    def ours(name: str, set_up: Callable[[Bench, Path], None]) -> Contender:
        return Contender(
            name,
            stack.project,
            bench.command("apply"),
            is_right=lambda _: digest.of_tree(stack.project / TREE) == stack.digest,
            set_up=lambda: set_up(bench, stack.project),
        )

    stgit, mailbox = bench.folder / "apply-stgit", bench.folder / "series.mbox"
    contenders = [
        ours("fixstack", series.forget),
        ours("again", series.rewind),
        peer("git apply", ["git", "apply", "--whitespace=nowarn", *stack.patches]),
        Contender(
            "rapidquilt",
            checkout,
            ["rapidquilt", "push", "-aq", "-p", patches],
            is_right=lambda _: digest.with_links_as_files(checkout) == digest.with_links_as_files(stack.checkout),
            set_up=rewind,
        ),
        peer("git am", ["git", "am", "-q", "--keep-cr", *stack.patches], is_slow=True),
        Contender(
            "stg import",
            stgit,
            # `stg push` onto an unchanged base would only check out commits that it already has.
            ["stg", "import", "--mbox", mailbox],
            lambda _: digest.of_tree(stgit) == stack.digest,
            start_stgit,
            is_slow=True,
        ),
    ]
    if shutil.which("quilt"):
        contenders.append(
            peer("quilt", ["env", f"QUILT_PATCHES={patches}", "quilt", "--quiltrc", "-", "push", "-aq"], is_slow=True)
        )
    work = f"Apply {len(stack.patches)} patches to a pristine tree"
    costs = race(bench, work, contenders)
    notes = [stack.note]
    if "rapidquilt" in costs:
        notes.append("rapidquilt writes a new symbolic link as a plain file; its check allows for that.")
    again = {"fixstack": costs.pop("again")} | {name: costs[name] for name in ["rapidquilt"] if name in costs}
    rows = against(work, costs, {"git apply": 0.2, "rapidquilt": 0.9})
    return Section(rows + against("The same, once the stack has been applied before", again, {"rapidquilt": 0.5}), notes)


def unchanged(bench: Bench, history: History) -> Section:
    stack = series.of(bench, history)
    tree = stack.project / TREE
    changed = bench.fixstack(stack.project, "apply")["fixes"][1]["files"]
    # Until a file is a second older than the index, git reads it to be sure.
    time.sleep(1.1)
    for _ in range(2):
        bench.fixstack(stack.project, "apply")
        git(stack.checkout, "status")
    work = "Apply again, nothing changed"
    contenders = [
        Contender("fixstack", stack.project, bench.command("apply"), lambda _: digest.of_tree(tree) == stack.digest),
        Contender("git status", stack.checkout, ["git", "status"], lambda said: "working tree clean" in said),
    ]
    costs = race(bench, work, contenders)

    victim = next(tree / path for path in changed if (tree / path).is_file())
    original = victim.read_bytes()
    try:
        victim.write_bytes(original.swapcase())
        bench.fixstack(stack.project, "apply", exits=(1,))
    finally:
        victim.write_bytes(original)
    note = "After the runs with nothing changed, a hand edit that kept the file's size made `apply` exit 1."
    return Section(against(work, costs, {"git status": 1}), [stack.note, note])
