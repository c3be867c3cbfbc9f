"""Workload: find the upstream commit at which a fork first conflicts."""

import re

import shell
from context import Bench
from history import History, borrow
from measure import Contender, race
from shell import git
from table import Row, Section, against, seconds

MERGE_EACH = """
fork=$1; shift
for commit; do
  echo "at $commit"
  git merge-tree --write-tree --name-only --no-messages "$commit" "$fork" || [ $? = 1 ]
done
"""


def first_conflict(said: str, paths: set[str]) -> str | None:
    """Git merges the whole fork, and the layer is only these paths of it."""
    merges = [part.splitlines() for part in re.split(r"^at ", said, flags=re.MULTILINE)[1:]]
    return next((commit for commit, _tree, *conflicts in merges if paths.intersection(conflicts)), None)


def forecast(bench: Bench, history: History) -> Section:
    project = history.fork_project
    scratch = bench.made("forecast-git", lambda own: borrow(own, history.repository))
    commits = git(scratch, "rev-list", "--first-parent", "--reverse", f"{history.fork_base}..{history.tip}").split()
    reference: shell.Command = ["--reference", history.repository]
    paths = set(bench.fixstack(project, *reference, "apply")["layers"][0]["files"])
    report = bench.fixstack(project, *reference, "forecast", history.tip)
    shell.require(
        report["commits"] == len(commits), f"the forecast covers {report['commits']} of {len(commits)} commits"
    )
    breaks_at = report["layers"][0]["breaks_at"]
    shell.require(breaks_at, "the forecast misses the fork's conflict")

    peer = "git merge-tree for each commit"
    work = f"Forecast over {len(commits)} commits"
    contenders = [
        Contender(
            "fixstack",
            project,
            bench.command(*reference, "forecast", history.tip),
            is_right=lambda said: breaks_at[:7] in said and report["last_clean"] in said,
        ),
        Contender(
            peer,
            scratch,
            shell.script(MERGE_EACH, history.fork, *commits),
            is_right=lambda said: first_conflict(said, paths) == breaks_at,
        ),
        Contender(
            "drift",
            project,
            bench.command(*reference, "drift", history.tip),
            is_right=lambda said: all(it["symbol"] in said for it in report["drift"]),
            exits=(int(bool(report["drift"])),),
        ),
    ]
    costs = race(bench, work, contenders)
    drift = Row("`drift` to the last of them", seconds(costs.pop("drift").seconds))
    note = f"In the forecast, both tools find the fork's first conflict at {breaks_at[:8]}."
    return Section([*against(work, costs, {peer: 0.015}), drift], [note])
