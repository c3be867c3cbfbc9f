"""Workloads: every command on a small and a large stack of real commits, beside git where git has the like."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import series
import shell
from context import TREE, Bench
from history import History, check_out, restore
from measure import Contender, Cost, race
from shell import git
from table import Row, Section, megabytes, seconds

SMALL = 75
MOST_GROWTH = 12
PICKED = 300
MOST_BYTES = 300e6

# Git goes on past each conflict, so that it too has judged the whole stack at the end.
REBASE = """
git rebase -q "$@" && exit
until git rebase --skip || ! test -d .git/rebase-merge; do :; done
"""


@dataclass(frozen=True)
class Stack:
    """The first patches of the series, as a project that is committed, and as git's commits."""

    bench: Bench
    project: Path
    checkout: Path
    # The pin, and then the commit of each fix.
    commits: list[str]
    # A file that the second fix changes, and that lasts to the end.
    file: str

    @property
    def last(self) -> int:
        return len(self.commits) - 1

    def rewind(self) -> None:
        if stopped := self.bench.fixstack(self.project, "status", exits=(0, 1))["status"]["stopped"]:
            self.bench.fixstack(self.project, stopped, "--abort")
        git(self.project, "reset", "-q", "--hard")
        git(self.project, "clean", "-qffd")
        self.bench.fixstack(self.project, "apply", "--force")

    def rewind_git(self) -> None:
        restore(self.checkout, self.commits[-1])

    def edit_second_fix(self) -> None:
        self.bench.fixstack(self.project, "edit", "2")
        self.edit_file()

    def edit_file(self) -> None:
        file = self.project / TREE / self.file
        file.write_bytes(b"// edited\n" + file.read_bytes())


@dataclass(frozen=True)
class Work:
    arguments: str
    # What the output must hold.
    says: str
    # Git's like of it, as a command.
    peer: shell.Command = ()
    prepare: Callable[[], object] = lambda: None


def stack_of(bench: Bench, history: History, whole: series.Series, count: int) -> Stack:
    def make(project: Path) -> None:
        patches = bench.fresh("some-patches")
        for patch in whole.patches[:count]:
            shutil.copy(patch, patches)
        (patches / "series").write_text("".join(f"{patch.name}\n" for patch in whole.patches[:count]))

        git(project, "init", "-q")
        series.adopt(bench, project, history.repository, whole.base, patches)
        with (project / "fixstack.yaml").open("a") as manifest:
            manifest.write("author: Bench <bench@example.invalid>\n")
        for record in (project / "fixes").glob("*.yaml"):
            record.write_text(record.read_text().replace("status: unknown", "status: candidate"))
        bench.fixstack(project, "render")
        git(project, "add", "-A")
        git(project, "commit", "-qm", "Start")

    project = bench.made(f"commands-{count}", make)
    checkout = bench.made("commands-git", lambda own: check_out(own, whole.checkout, whole.top))
    commits = git(checkout, "rev-list", "--reverse", f"{whole.base}..{whole.top}").split()
    changed = git(checkout, "diff", "--name-only", commits[0], commits[1]).splitlines()
    file = next(path for path in changed if (whole.checkout / path).is_file())
    return Stack(bench, project, checkout, [whole.base, *commits[:count]], file)


def works(stack: Stack, tip: str) -> dict[str, Work]:
    base, first, second = stack.commits[:3]
    last, file, top = stack.last, stack.file, stack.commits[-1]

    def rebase(*arguments: str) -> shell.Command:
        return shell.script(REBASE, *arguments)

    def first_of(command: str) -> Callable[[], object]:
        return lambda: stack.bench.fixstack(stack.project, *command.split())

    return {
        "status": Work("status", "tree", ["git", "status"]),
        "list": Work("list", f"{last} ", ["git", "log", "--oneline", f"{base}.."]),
        "show": Work("show 2", file, ["git", "show", second]),
        "blame": Work(f"blame {file}", "fix 2", ["git", "blame", f"{base}..", "--", file]),
        "diff": Work("diff", "+// edited", prepare=stack.edit_file),
        "log": Work("log", "import"),
        "check": Work("check", f"{last} "),
        "render": Work("render", "LOCAL_FIXES.md"),
        "verify": Work("verify", "tests"),
        "report": Work("report --html out.html", "out.html"),
        "export": Work("export --out out", "out", ["git", "format-patch", "-q", "-o", "out", base]),
        "export --format quilt": Work("export --format quilt --out out", "out"),
        "overlay": Work("overlay --out out", "out"),
        "audit": Work("audit", "upstream"),
        "forecast": Work(f"forecast {tip}", "commit"),
        "drift": Work("drift", "drift"),
        "mark": Work("mark 2 local --reason Ours", "local"),
        "new": Work("new Title", f"fix {last + 1}"),
        "edit": Work("edit 2", "fix 2", ["git", "checkout", "-q", second]),
        "capture": Work("capture", "fix 2", prepare=stack.edit_second_fix),
        "undo": Work("undo", "drop", prepare=first_of(f"drop {last}")),
        "drop": Work("drop 1", "fix 1", rebase("--onto", base, first)),
        "retire": Work("retire 1 --reason Gone", "fix 1"),
        "restore": Work(f"restore {last}", f"fix {last}", prepare=first_of(f"retire {last} --reason Gone")),
        "fold": Work("fold 2 1", "fix 1"),
        "move": Work(f"move 2 1 --file {file}", "fix 1"),
        "renumber": Work(f"renumber {last} {last + 1}", f"{last + 1}"),
        "reorder, with conflicts": Work(f"reorder {last} --before 1", f"fix {last}"),
        "bump": Work(f"bump {tip}", "absorbed", rebase("--reapply-cherry-picks", "--onto", tip, base)),
        "import git": Work(f"import git {stack.checkout} {base}..{top}", f"{last} ", prepare=lambda: empty(stack)),
    }


def empty(stack: Stack) -> None:
    """Leaves the project without a fix."""
    for record in (stack.project / "fixes").glob("*.yaml"):
        record.unlink()
    shutil.rmtree(stack.project / "patches")
    stack.bench.fixstack(stack.project, "render")
    stack.bench.fixstack(stack.project, "apply")


def time_work(name: str, stack: Stack, work: Work) -> dict[str, Cost]:
    def set_up() -> None:
        stack.rewind()
        work.prepare()

    command = stack.bench.command(*work.arguments.split())
    contenders = [Contender("fixstack", stack.project, command, lambda said: work.says in said, set_up, (0, 1))]
    if work.peer:
        contenders.append(Contender("git", stack.checkout, work.peer, lambda _: True, stack.rewind_git))
    return race(stack.bench, f"`{name}`, {stack.last} fixes", contenders)


def pick(history: History, stack: Stack, whole: Stack) -> list[Row]:
    """Both tools take the first commits of the series onto its base."""
    commits = f"{whole.commits[0]}..{whole.commits[PICKED]}"
    wanted = git(whole.checkout, "rev-parse", f"{whole.commits[PICKED]}^{{tree}}")

    def has_all(folder: Path) -> bool:
        return git(folder, "rev-parse", "HEAD^{tree}") == wanted

    def set_up() -> None:
        stack.rewind()
        empty(stack)

    ours = stack.bench.command("pick", commits, "--from", whole.checkout)
    contenders = [
        Contender("fixstack", stack.project, ours, lambda _: has_all(stack.project / TREE), set_up),
        Contender(
            "git",
            whole.checkout,
            ["git", "cherry-pick", commits],
            lambda _: has_all(whole.checkout),
            lambda: restore(whole.checkout, whole.commits[0]),
        ),
    ]
    work = f"`pick` of {PICKED} {history.name} commits"
    costs = race(stack.bench, work, contenders)
    peak = costs["fixstack"].peak_bytes
    return [
        Row.of(work, seconds, costs["fixstack"].seconds, ("git cherry-pick", costs["git"].seconds), 1),
        Row(f"{work}: memory", megabytes(peak), goal=f"under {megabytes(MOST_BYTES)}", is_met=peak < MOST_BYTES),
    ]


def every_command(bench: Bench, history: History) -> Section:
    whole = series.of(bench, history)
    small, large = (stack_of(bench, history, whole, count) for count in (SMALL, len(whole.patches)))
    of_large = works(large, history.tip)

    rows = []
    for name, work in works(small, history.tip).items():
        before = time_work(name, small, work)
        after = time_work(name, large, of_large[name])
        ours = after["fixstack"].seconds
        label = f"`{name}`, {large.last} fixes"
        rows.append(Row.of(label, seconds, ours, (f"{SMALL} fixes", before["fixstack"].seconds), MOST_GROWTH))
        if work.peer:
            rows.append(Row.of(label, seconds, ours, ("git", after["git"].seconds), None))
    return Section(rows + pick(history, small, large), [whole.note])
