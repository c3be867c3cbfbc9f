# yaml-language-server: $schema=schema/record.json
title: Remove `get_launch_args`, whose grid cap is silent
section: Fixes to the fork's kernels
rationale: |
  Both overloads of `get_launch_args` in the ROCm backend cap the grid at 65535 blocks of 256 threads, and do not
  say so. A kernel with one index per thread would leave the rest of its output unwritten. Nothing calls them, so
  both are deleted, and a comment states the contract: a capped grid needs a grid-stride loop beside it.

  The CUDA backend's function of the same name stays. `binary.hip`, `unary.hip` and `sort.hip` are right as they are.
rejected:
  - {option: Renaming it, why: That keeps dead code.}
  - {option: Folding the overflow into the grid's y dimension, why: "The most code, for no caller."}
links: ["lablup/mlxcel#1801"]
patch:
  - file: mlx/backend/rocm/kernel_utils.hpp
    delete-function: get_launch_args
    count: 2
    with: |
      // There is no shared helper for 1-D launch sizes, on purpose. A capped grid
      // covers its whole output only if the kernel has a grid-stride loop, so keep
      // the cap beside that loop.
tests:
  - {name: helper-gone, absent: '\bget_launch_args\b', in: ["mlx/backend/rocm/**"]}
  - {name: gfx1151-correctness, runner: mlxcel-gfx1151-gate, requires: [rocm-device]}
upstream:
  status: candidate
  to: rocm-fork
  title: Remove the ROCm backend's unused `get_launch_args`
  body: |
    Both overloads cap the grid at 65535 blocks of 256 threads without saying so. A kernel that used one with a
    single index per thread would leave the rest of its output unwritten. Nothing in the backend calls them.

    This deletes both. A comment in their place says that a capped grid needs a grid-stride loop.
