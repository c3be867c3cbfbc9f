"""Lists a Python file's functions, and judges their deletion, by Python's own parser.

    judge_deletions.py FILE            prints a JSON list of {selector, count}
    judge_deletions.py FILE FOLDER     prints each selector whose FOLDER/INDEX/FILE is wrong
"""

import ast
import json
import sys
from pathlib import Path

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def blocks(node, owners=()):
    """Yields each list of statements, with the names of the definitions around it."""
    if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
        owners = (*owners, node.name)
    for field in ("body", "orelse", "finalbody"):
        if isinstance(getattr(node, field, None), list):
            yield getattr(node, field), owners
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from blocks(child, owners)


def functions(tree):
    """Maps each selector to its functions, each with the block that holds it."""
    found = {}
    for block, owners in blocks(tree):
        for node in block:
            if isinstance(node, FUNCTIONS):
                selector = "::" + ".".join((*owners, node.name))
                found.setdefault(selector, []).append((block, node))
    return found


def dump_without(tree, doomed):
    """Dumps the tree as it is without these functions, and leaves it as it was."""
    saved = [(block, list(block)) for block, _ in doomed]
    for block, node in doomed:
        block.remove(node)
        if not block and block is not tree.body:
            block.append(ast.Pass())
    dump = ast.dump(tree)
    for block, statements in saved:
        block[:] = statements
    return dump


def dump_of(path):
    try:
        return ast.dump(ast.parse(path.read_bytes()))
    except SyntaxError:
        return None


def main():
    file = Path(sys.argv[1])
    tree = ast.parse(file.read_bytes())
    found = functions(tree)
    if len(sys.argv) == 2:
        print(json.dumps([{"selector": key, "count": len(nodes)} for key, nodes in found.items()]))
        return

    for index, (selector, doomed) in enumerate(found.items()):
        if dump_of(Path(sys.argv[2], str(index), file.name)) != dump_without(tree, doomed):
            print(selector)


main()
