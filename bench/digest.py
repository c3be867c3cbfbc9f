"""Digests of trees on the disk, computed without any of the tools that are timed."""

import hashlib
import os
from pathlib import Path

# What the peers keep at a tree's root.
STATE = {".git", ".pc", "series"}


def of_file(path: Path) -> str:
    if path.is_symlink():
        return f"link {hashlib.sha256(os.fsencode(os.readlink(path))).hexdigest()}"
    kind = "program" if path.stat().st_mode & 0o100 else "file"
    return f"{kind} {hashlib.sha256(path.read_bytes()).hexdigest()}"


def of_files(folder: Path, prefix: str = "") -> dict[str, str]:
    files = {}
    for path in folder.iterdir():
        name = prefix + path.name
        if name not in STATE:
            is_folder = path.is_dir() and not path.is_symlink()
            files.update(of_files(path, f"{name}/") if is_folder else {name: of_file(path)})
    return files


def of_tree(folder: Path) -> str:
    return hashlib.sha256(repr(sorted(of_files(folder).items())).encode()).hexdigest()


def with_links_as_files(folder: Path) -> dict[str, str]:
    """Takes a symbolic link and a plain file that holds its target as the same."""
    return {path: own.replace("link ", "file ") for path, own in of_files(folder).items()}
