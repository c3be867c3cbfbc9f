"""Seeded histories: one shaped like MLX's, and plain lines of commits of any size."""

import json
import random
from pathlib import Path

import shell
from context import Bench
from history import SERIES_COMMITS, History, PullRequest
from shell import git

Files = dict[str, list[str]]
WORDS = ["array", "axis", "block", "buffer", "device", "index", "kernel", "shape", "size", "stream", "stride", "tile"]
PULLS = range(1, 31)
MERGED = [number for number in PULLS if number % 5 in (0, 2)]
CHANGED_IN_REVIEW = MERGED[:5]
OVERTAKEN = [number for number in PULLS if number % 5 == 1]
# Distances from the first commit.
FORK_AT, FORK_BREAKS_AT, PULLS_AT = SERIES_COMMITS - 293, 260, 170


class Writer:
    """Collects commits for `git fast-import`. No two generated lines are equal."""

    def __init__(self) -> None:
        self.random = random.Random(1)
        self.stream: list[str] = []
        self.lines_made = 0
        self.commits = 0
        self.main: Files = {}
        self.main_mark = 0

    def lines(self, count: int) -> list[str]:
        self.lines_made += count
        numbers = range(self.lines_made - count, self.lines_made)
        return ["  auto {}_{number} = {}({});\n".format(*self.random.sample(WORDS, 3), number=n) for n in numbers]

    def new_files(self, folder: str, count: int, mean_lines: int) -> Files:
        sizes = [self.random.randint(mean_lines // 2, mean_lines * 3 // 2) for _ in range(count)]
        return {f"{folder}/part{n // 25}/unit{n}.cpp": self.lines(size) for n, size in enumerate(sizes)}

    def edited(self, paths: list[str]) -> Files:
        """A few of these files of main, with a few hunks in each."""
        changed = {path: list(self.main[path]) for path in self.random.sample(paths, self.random.randint(1, 6))}
        for lines in changed.values():
            for _ in range(self.random.randint(1, 3)):
                at = self.random.randrange(len(lines))
                lines[at : at + self.random.randint(0, 6)] = self.lines(self.random.randint(1, 14))
        return changed

    def reworded(self, path: str) -> Files:
        """Any two of these for one file conflict."""
        return {path: [*self.main[path][:20], *self.lines(3), *self.main[path][23:]]}

    def commit(self, branch: str, subject: str, changed: Files) -> None:
        """Its parent is main's tip."""
        self.commits += 1
        self.stream.append(
            f"commit refs/heads/{branch}\nmark :{self.commits}\n"
            f"committer Bench <bench@example.invalid> {1_700_000_000 + 3600 * self.commits} +0000\n"
            f"data {len(subject)}\n{subject}\n" + (f"from :{self.main_mark}\n" if self.main_mark else "")
        )
        for path, lines in changed.items():
            text = "".join(lines)
            self.stream.append(f"M 100644 inline {path}\ndata {len(text)}\n{text}\n")
        if branch == "main":
            self.main.update(changed)
            self.main_mark = self.commits

    def write(self, folder: Path) -> None:
        git(folder, "init", "-q", "--bare", "--template=", "--initial-branch=main")
        shell.run(folder, ["git", "fast-import", "--quiet"], feed="".join(self.stream).encode())
        # fast-import finds few deltas, and a real clone is well packed.
        git(folder, "repack", "-qadf")


def write_line(folder: Path, files: int, commits: int) -> None:
    writer = Writer()
    writer.commit("main", "Start", writer.new_files("lib", files, 100))
    paths = list(writer.main)
    for number in range(1, commits + 1):
        writer.commit("main", f"Change {number}", writer.edited(paths))
    writer.write(folder)


def write_upstream(folder: Path) -> None:
    writer = Writer()
    writer.commit("main", "Start", writer.new_files("lib", 900, 250))
    # File 0 is where the fork breaks, and file N belongs to pull request N. The rest of the first 550 are busy.
    paths = list(writer.main)
    busy = paths[len(PULLS) + 1 : 550]
    planned: dict[int, tuple[str, Files]] = {FORK_BREAKS_AT: ("Overtake the fork", writer.reworded(paths[0]))}
    for distance in range(1, SERIES_COMMITS + 1):
        writer.commit("main", *(planned.get(distance) or (f"Change {distance}", writer.edited(busy))))
        if distance == FORK_AT:
            shared = {path: writer.lines(2) + writer.main[path] for path in writer.random.sample(busy, 15)}
            writer.commit("fork", "Fork", writer.new_files("lib/port", 110, 400) | shared | writer.reworded(paths[0]))
        if distance == PULLS_AT:
            for number in PULLS:
                own, rival = writer.reworded(paths[number]), writer.reworded(paths[number])
                writer.commit(f"pull-{number}", f"Proposal {number}", own)
                later = PULLS_AT + 10 * number + 1
                if number in MERGED:
                    planned[later] = (f"Proposal {number} (#{number})", rival if number in CHANGED_IN_REVIEW else own)
                elif number in OVERTAKEN:
                    planned[later] = (f"Overtake proposal {number}", rival)
    writer.write(folder)


def history(bench: Bench) -> History:
    repository = bench.made("upstream", write_upstream)
    names = ["main", "pull-1~", "fork~", "fork", *(f"pull-{number}" for number in PULLS)]
    tip, pull_base, fork_base, fork, *heads = git(repository, "rev-parse", *names).split()
    project = bench.fresh("forecast-project")
    manifest = {
        "format": 1,
        "name": "forecast",
        "source": {"git": str(repository), "rev": fork_base},
        "layers": [{"name": "fork", "git": str(repository), "rev": fork, "base": fork_base}],
    }
    (project / "fixstack.yaml").write_text(json.dumps(manifest))
    pulls = [PullRequest(number, number in MERGED, head) for number, head in zip(PULLS, heads, strict=True)]
    return History("generated", repository, tip, pull_base, pulls, fork_base, fork, project)
