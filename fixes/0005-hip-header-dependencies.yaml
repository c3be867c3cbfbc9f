# yaml-language-server: $schema=schema/record.json
title: Rebuild HIP objects when a header changes
section: Fixes to the fork's build
rationale: |
  The backend's `CMakeLists.txt` compiles each `.hip` file in a custom command that depends on that file alone.
  After a change to `kernel_utils.hpp`, which 37 of them name, an incremental build does nothing, so a fix to a
  header seems to have no effect. The compiler now writes a depfile, and the command names it in `DEPFILE`.
patch:
  - file: mlx/backend/rocm/CMakeLists.txt
    within: add_custom_command(OUTPUT ${hip_obj} ...)
    insert-after: -parallel-jobs=${NPROC}
    with: -MD -MF ${hip_obj}.d
  - file: mlx/backend/rocm/CMakeLists.txt
    within: add_custom_command(OUTPUT ${hip_obj} ...)
    insert-after: DEPENDS ${hip_src}
    with: DEPFILE ${hip_obj}.d
tests:
  - {name: depfile-written, present: '-MD\s+-MF\s+\$\{hip_obj\}\.d', count: 1, in: [mlx/backend/rocm/CMakeLists.txt]}
  - {name: depfile-named, present: 'DEPFILE\s+\$\{hip_obj\}\.d', count: 1, in: [mlx/backend/rocm/CMakeLists.txt]}
upstream:
  status: candidate
  to: rocm-fork
  title: Rebuild HIP objects when a header changes
  body: |
    Each `.hip` file is compiled by a custom command that depends on that file alone. After a change to a header such as
    `kernel_utils.hpp`, an incremental build does nothing, and links the old objects.

    The compiler now writes a depfile, and the command names it in `DEPFILE`.
