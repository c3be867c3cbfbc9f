# yaml-language-server: $schema=schema/record.json
title: Correct the comment on what bypasses HIP graphs
section: Fixes to the fork's kernels
rationale: |
  The comment in `use_hip_graphs` says which GEMM prefill uses, and lablup/mlxcel#2085 made that untrue. It now
  says only what matters there: decode uses capture and replay, and prefill does not come this way either. It names
  no GEMM, so it cannot go stale like that again.
links: ["lablup/mlxcel#2152"]
patch:
  - file: mlx/backend/rocm/device.cpp
    within: use_hip_graphs
    reword-comment: and prefill uses ... so
    with: instead, and prefill does not come this way either, so
tests:
  - {name: no-gemm-named, absent: 'WMMA(\s|//)+GEMM', in: [mlx/backend/rocm/device.cpp]}
upstream:
  status: local
  reason: the comment is untrue only on top of mlxcel's own change
