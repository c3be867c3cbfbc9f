"""What every workload has at hand: the options, the binary, and a folder of inputs that are made once."""

import json
import shutil
from collections.abc import Callable, Container
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import shell

REPOSITORY = Path(__file__).resolve().parent.parent
TREE = Path(".fixstack/tree")


@dataclass(frozen=True)
class Bench:
    folder: Path
    binary: Path
    runs: int
    slow_peers: bool

    def fresh(self, name: str) -> Path:
        folder = self.folder / name
        if folder.exists():
            shutil.rmtree(folder)
        folder.mkdir(parents=True)
        return folder

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        """The folder of that name, which `make` fills unless an earlier call got to its end."""
        marker = self.folder / f".{name}.made"
        if not (marker.exists() and (self.folder / name).is_dir()):
            shell.say(f"making {self.folder.name}/{name}")
            marker.unlink(missing_ok=True)
            make(self.fresh(name))
            marker.touch()
        return self.folder / name

    def command(self, *arguments: str | Path) -> shell.Command:
        return [self.binary, "--offline", *arguments]

    def fixstack(self, project: Path, *arguments: str | Path, exits: Container[int] = (0,)) -> dict[str, Any]:
        """Runs it untimed, and returns its report."""
        report: dict[str, Any] = json.loads(shell.run(project, self.command("--json", *arguments), exits))
        return report
