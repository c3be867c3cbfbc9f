title: Round up
section: Code
rationale: A partial tile was lost.
rejected: [{option: Padding the input, why: It copies.}]
revisit: If tiles vary.
links: ["example/host#2"]
author: "Sample Project <fixes@example.org>"
date: 2026-01-31
patch:
  - {file: tile.h, copy: patches/tile.h}
  - {file: lib.c, include: tile.h}
  - {file: lib.c, within: size, replace: "return $n / 8;", with: "return ($n + TILE - 1) / TILE;"}
  - {file: lib.c, reword-comment: Old, with: New}
tests:
  - {name: rounds, present: 'TILE - 1', count: 1, in: ["*.c"]}
upstream: {status: candidate, to: source, package: tiles}
