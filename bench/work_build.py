"""Workload: what compiling costs after one change, for proofs, and in a second checkout with a shared cache."""

import json
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import shell
from context import Bench
from measure import Contender, race
from table import Row, Section, seconds

UNITS = 40
FIXES = 10


def make(project: Path) -> None:
    """A generated library. Each fix changes one unit, and its test links the library."""
    for folder in ("source", "fixes"):
        (project / folder).mkdir()
    for unit in range(UNITS):
        body = f'#include <map>\n#include <string>\nint unit{unit}() {{ std::map<std::string, int> m; return m[""] + 0; }}\n'
        (project / f"source/unit{unit}.cpp").write_text(body)
    manifest = {"format": 1, "name": "build", "source": {"path": "source"}}
    (project / "fixstack.yaml").write_text(
        json.dumps(manifest | {"build": [{"name": "all", "cc": {"files": "*.cpp"}}]})
    )
    for fix in range(1, FIXES + 1):
        (project / f"test{fix}.cpp").write_text(f"int unit{fix}();\nint main() {{ return unit{fix}() == 0; }}\n")
        write_record(project, fix, 1)


def write_record(project: Path, fix: int, value: int) -> None:
    record = {
        "title": "Fix",
        "rationale": "Generated.",
        "patch": [{"file": f"unit{fix}.cpp", "replace": "+ 0", "with": f"+ {value}"}],
        "tests": [{"name": "links", "cc": f"test{fix}.cpp", "flags": ["$FIXSTACK_BUILD/liball.a"]}],
        "upstream": {"status": "candidate"},
    }
    (project / f"fixes/{fix:04}-fix.yaml").write_text(json.dumps(record))


def compiled(output: str) -> int:
    return len(json.loads(output)["build"]["steps"][0]["compiled"])


def build(bench: Bench) -> Section:
    project = bench.made("project", make)
    values = iter(range(2, 10_000))

    def built_without_scratch() -> None:
        bench.fixstack(project, "verify")
        shutil.rmtree(project / ".fixstack/scratch", ignore_errors=True)

    def change_one_fix() -> None:
        bench.fixstack(project, "verify")
        write_record(project, 1, next(values))

    verify = bench.command("--json", "verify")
    contenders = [
        Contender(
            "clean",
            project,
            verify,
            lambda output: compiled(output) == UNITS,
            lambda: shutil.rmtree(project / ".fixstack", ignore_errors=True),
        ),
        Contender("change", project, verify, lambda output: compiled(output) == 1, change_one_fix),
        Contender(
            "prove",
            project,
            [*verify, "--prove"],
            lambda output: all(fix["proof"] == "proven" for fix in json.loads(output)["fixes"]),
            built_without_scratch,
        ),
        Contender(
            "in place",
            project,
            [*verify, "--prove", "--in-place"],
            lambda output: all(fix["proof"] == "proven" for fix in json.loads(output)["fixes"]),
            built_without_scratch,
        ),
    ]
    few_runs = Bench(bench.folder, bench.binary, min(bench.runs, 3), False)
    cost = {name: own.seconds for name, own in race(few_runs, "builds and proofs", contenders).items()}
    rows = [
        Row.of(
            f"Verify after changing one fix: 1 of {UNITS} units compiled",
            seconds,
            cost["change"],
            ("a clean verify", cost["clean"]),
            None,
        ),
        Row.of(
            f"Prove {FIXES} fixes, with no scratch build yet",
            seconds,
            cost["prove"],
            (f"{FIXES} clean verifies", FIXES * cost["clean"]),
            None,
        ),
        Row.of(
            f"Prove {FIXES} fixes in place",
            seconds,
            cost["in place"],
            (f"{FIXES} clean verifies", FIXES * cost["clean"]),
            None,
        ),
    ]
    if shutil.which("sccache") and shutil.which("redis-server"):
        rows.append(shared_cache(bench, project))
    return Section(rows, ["The build rows use a generated C++ library; they have at most 3 runs, and the cache row 1."])


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def shared_cache(bench: Bench, project: Path) -> Row:
    """Two checkouts, each with an sccache server of its own, and one Redis on loopback between them."""
    port = free_port()
    server = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    costs, hits = [], 0
    with subprocess.Popen(server, cwd=bench.folder, stdout=subprocess.DEVNULL) as redis:
        try:
            time.sleep(1)
            for name in ("first", "second"):
                checkout = bench.fresh(name)
                shutil.copytree(project, checkout, ignore=shutil.ignore_patterns(".fixstack"), dirs_exist_ok=True)
                (checkout / "fixstack.local.yaml").write_text("launcher: sccache\n")
                os.environ.update(SCCACHE_REDIS=f"redis://127.0.0.1:{port}", SCCACHE_SERVER_PORT=str(free_port()))
                subprocess.run(
                    ["sccache", "--start-server"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True
                )
                try:
                    start = time.perf_counter()
                    bench.fixstack(checkout, "verify")
                    costs.append(time.perf_counter() - start)
                    stats = json.loads(shell.run(checkout, ["sccache", "--show-stats", "--stats-format=json"]))
                finally:
                    shell.run(checkout, ["sccache", "--stop-server"])
                shell.require("redis" in stats["cache_location"].lower(), "this sccache does not use Redis")
                hits = sum(stats["stats"]["cache_hits"]["counts"].values())
        finally:
            redis.terminate()
    shell.require(hits >= UNITS, f"the second checkout had only {hits} cache hits")
    return Row.of(
        f"Verify a second checkout: {hits} hits in sccache on Redis", seconds, costs[1], ("the first", costs[0]), None
    )
