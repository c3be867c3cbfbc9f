"""Workload: carry a stack of pull requests to the tip, which has merged some and conflicts with others."""

from collections import Counter
from pathlib import Path
from typing import Any

import series
import shell
from context import Bench
from history import History, check_out, restore
from measure import Contender, race
from shell import git
from table import Section, against

REBASE = """
git rebase -q --onto "$1" "$2" && exit
for _ in $(seq "$3"); do git rebase --skip && exit; done
exit 1
"""
APPLIES = {"clean", "moved", "merged", "review"}


def commit_pulls(checkout: Path, history: History) -> None:
    check_out(checkout, history.repository, history.pull_base)
    for pull in history.pull_requests:
        diff = shell.run(checkout, ["git", "diff", "--binary", f"{history.tip}...{pull.head}"])
        shell.run(checkout, ["git", "apply", "--index"], feed=diff)
        git(checkout, "commit", "-qm", f"Pull request {pull.number}")
    git(checkout, "tag", "top")
    git(checkout, "repack", "-qadl")


def adopt_pulls(bench: Bench, project: Path, history: History, patches: Path) -> None:
    series.adopt(bench, project, history.repository, history.pull_base, patches)
    for fix, pull in enumerate(history.pull_requests, 1):
        url = f"https://github.com/ml-explore/mlx/pull/{pull.number}"
        bench.fixstack(project, "mark", str(fix), "submitted", "--url", url)


def outcomes_of(report: dict[str, Any], history: History) -> dict[int, str]:
    """By pull request, once they are checked against what is known to have happened."""
    outcomes = {pull.number: fix["outcome"] for pull, fix in zip(history.pull_requests, report["fixes"], strict=True)}
    wrong = [own.number for own in history.pull_requests if own.is_merged != (outcomes[own.number] == "absorbed")]
    shell.require(not wrong, f"`absorbed` and merged disagree for the pull requests {wrong}")
    conflicts = [own for fix in report["fixes"] if fix["outcome"] == "conflict" for own in fix["conflicts"]]
    shell.require(all(own["caused_by"] for own in conflicts), "the bump gives no cause for a conflict")
    return outcomes


def bump(bench: Bench, history: History) -> Section:
    checkout = bench.made("bump-git", lambda own: commit_pulls(own, history))
    patches = bench.made("bump-patches", lambda own: series.write_patches(own, checkout, history.pull_base, "top"))
    project = bench.made("bump-project", lambda own: adopt_pulls(bench, own, history, patches))

    def rewind() -> None:
        bench.fixstack(project, "bump", "--abort", exits=(0, 2))
        bench.fixstack(project, "apply")

    rewind()
    outcomes = outcomes_of(bench.fixstack(project, "bump", history.tip, exits=(1,)), history)

    def ours(name: str, *flags: str) -> Contender:
        def lists_outcomes(said: str) -> bool:
            lines = [line.split() for line in said.splitlines()]
            return all(
                any(outcome in words and str(fix) in words[:2] for words in lines)
                for fix, outcome in enumerate(outcomes.values(), 1)
            )

        return Contender(name, project, bench.command("bump", history.tip, *flags), lists_outcomes, rewind, (1,))

    def keeps_the_same(_: str) -> bool:
        subjects = git(checkout, "log", "--format=%s", f"{history.tip}..").splitlines()
        kept = {int(subject.split()[-1]) for subject in subjects}
        return kept == {number for number, outcome in outcomes.items() if outcome in APPLIES}

    peer = "git rebase, skipping conflicts"
    rebase = shell.script(REBASE, history.tip, history.pull_base, str(len(outcomes)))
    work = f"Bump {len(outcomes)} pull requests, every conflict and its cause"
    contenders = [
        ours("fixstack"),
        ours("dry run", "--dry-run"),
        Contender(peer, checkout, rebase, keeps_the_same, lambda: restore(checkout, "top")),
    ]
    costs = race(bench, work, contenders)
    rewind()
    dry = {"fixstack": costs.pop("dry run"), peer: costs[peer]}
    tally = ", ".join(f"{count} {outcome}" for outcome, count in Counter(outcomes.values()).most_common())
    note = (
        f"The bump from {history.pull_base[:8]} to {history.tip[:8]} gives {tally}. "
        "The absorbed are exactly the merged, and those that apply are exactly those that git keeps."
    )
    return Section(against(work, costs, {peer: 0.1}) + against("The same with `--dry-run`", dry, {}), [note])
