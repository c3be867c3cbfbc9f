"""The history of ml-explore/mlx, read from a clone that the user names."""

import csv
from pathlib import Path

import shell
from context import REPOSITORY, Bench
from history import History, PullRequest

TIP = "846d176227a0ac13d2667e58d2bb68b322109ab0"
PULL_BASE = "2c46b953db88965c4270cc7306eda6887a3247f2"
FORK_BASE = "39886de461d4f014cd60a3a68ad42fd8d776754a"
FORK = "75915908dfe5028335d318b10340313744fd3a8d"
ROOT_PROJECT = ["fixstack.yaml", "fixstack.lock", "LOCAL_FIXES.md", "fixes", "patches-rocm"]


def history(bench: Bench, clone: Path) -> History:
    with Path(__file__).with_name("mlx-pull-requests.tsv").open() as file:
        rows = csv.DictReader(file, delimiter="\t")
        pulls = [PullRequest(int(row["pull_request"]), row["later"] == "merged", row["head"]) for row in rows]
    shell.require(clone.is_dir(), f"{clone} is not a folder")
    wanted = "\n".join([TIP, FORK, *(pull.head for pull in pulls)])
    found = shell.run(clone, ["git", "cat-file", "--batch-check"], feed=wanted.encode()).decode()
    missing = [line.split()[0] for line in found.splitlines() if line.endswith(" missing")]
    shell.require(
        not missing,
        f"{clone} lacks {len(missing)} of the commits, such as {''.join(missing[:1])}\n"
        "help: `git clone --mirror https://github.com/ml-explore/mlx` has the pull requests and the fork",
    )
    project = bench.fresh("forecast-project")
    shell.run(project, ["tar", "-xf", "-"], feed=shell.run(REPOSITORY, ["git", "archive", "HEAD", *ROOT_PROJECT]))
    return History("MLX", clone, TIP, PULL_BASE, pulls, FORK_BASE, FORK, project)
