# yaml-language-server: $schema=schema/record.json
title: Stop the GEMM pointer wrappers leaking their scalars
section: Fixes to the fork's kernels
rationale: |
  For any scales but (1, 0) and (1, 1), `hipblaslt_gemm_ptrs`, `hipblaslt_gemm_rowmajor_on_stream` and
  `rocblas_gemm_ptrs` allocate two floats and never free them: 8 bytes a call. Their comments claim that the
  library keeps the pointers. It does not: no pointer mode is set, and `launch_kernel` runs its functor at once,
  so the scalars are read during the call. The wrappers now pass the addresses of their by-value captures or
  parameters, and the branches for the common scales are gone.

  At the fork's commit no caller reaches the leak: every call, in `matmul.cpp` and `moe_swiglu.cpp`, passes an
  alpha of 1 and a beta of 0 or 1. The first caller with another scale would.
rejected:
  - option: A table of interned pairs
    why: It bounds the leak, and keeps the false premise.
revisit: If `launch_kernel` ever defers its functor. The note in `use_hip_graphs` says so.
reverts: [82fb6809, 0fc27fc1]   # the fork's two ways to make the scalars outlive the call
links: ["lablup/mlxcel#2243"]
patch:
  - file: mlx/backend/rocm/gemms/hipblaslt_gemm.cpp
    within: hipblaslt_gemm_ptrs
    replace-comment: may retain
    with: ""
  - file: mlx/backend/rocm/gemms/hipblaslt_gemm.cpp
    within: hipblaslt_gemm_ptrs
    replace: "const float* alpha_p; ... if (...) {...} else if (...) {...} else {...}"
    with: ""
  - file: mlx/backend/rocm/gemms/hipblaslt_gemm.cpp
    within: hipblaslt_gemm_ptrs
    insert-before: encoder.launch_kernel
    with: // The library reads both scalars during the call, so the captures suffice.
  - {file: mlx/backend/rocm/gemms/hipblaslt_gemm.cpp, within: hipblaslt_gemm_ptrs, replace: alpha_p, with: "&alpha"}
  - {file: mlx/backend/rocm/gemms/hipblaslt_gemm.cpp, within: hipblaslt_gemm_ptrs, replace: beta_p, with: "&beta"}

  - file: mlx/backend/rocm/gemms/hipblaslt_gemm.cpp
    within: hipblaslt_gemm_rowmajor_on_stream
    replace-comment: may keep
    with: The library reads both scalars during the call, so the parameters suffice.
  - file: mlx/backend/rocm/gemms/hipblaslt_gemm.cpp
    within: hipblaslt_gemm_rowmajor_on_stream
    replace: "const float* a_ptr_s; ... if (...) {...} else if (...) {...} else {...}"
    with: ""
  - file: mlx/backend/rocm/gemms/hipblaslt_gemm.cpp
    within: hipblaslt_gemm_rowmajor_on_stream
    replace: a_ptr_s
    with: "&alpha"
  - file: mlx/backend/rocm/gemms/hipblaslt_gemm.cpp
    within: hipblaslt_gemm_rowmajor_on_stream
    replace: b_ptr_s
    with: "&beta"

  - {file: mlx/backend/rocm/gemms/rocblas_gemm.cpp, within: rocblas_gemm_ptrs, replace-comment: same rationale, with: ""}
  - file: mlx/backend/rocm/gemms/rocblas_gemm.cpp
    within: rocblas_gemm_ptrs
    replace: "const float* alpha_p; ... if (...) {...} else if (...) {...} else {...}"
    with: ""
  - file: mlx/backend/rocm/gemms/rocblas_gemm.cpp
    within: rocblas_gemm_ptrs
    insert-before: encoder.launch_kernel
    with: // The library reads both scalars during the call, so the captures suffice.
  # The bfloat16 and float32 calls; the float16 one converts its own pair.
  - {file: mlx/backend/rocm/gemms/rocblas_gemm.cpp, within: rocblas_gemm_ptrs, replace: alpha_p, with: "&alpha", count: 2}
  - {file: mlx/backend/rocm/gemms/rocblas_gemm.cpp, within: rocblas_gemm_ptrs, replace: beta_p, with: "&beta", count: 2}

  - file: mlx/backend/rocm/device.cpp
    within: use_hip_graphs
    append-comment: TrainArena
    with: |

      The GEMM pointer wrappers pass addresses of their functor's captures. If
      launch_kernel ever defers the functor, check those scalars' lifetime.
tests:
  - {name: no-heap-pair, absent: 'new\s+float\s*\[', in: ["mlx/backend/rocm/**"]}
  - {name: no-static-scalars, absent: '\bk(One|Zero)\b', in: ["mlx/backend/rocm/gemms/**"]}
  - {name: hipblaslt-concurrency, runner: mlxcel-test, args: [rocm_hipblaslt_concurrency], requires: [rocm-device]}
  - {name: rocblas-concurrency, runner: mlxcel-test, args: [rocm_rocblas_handle_concurrency], requires: [rocm-device]}
  - {name: moe-gemm, runner: mlxcel-moe-gemm, requires: [rocm-device]}
upstream:
  status: local
  reason: mlxcel decided so; the fork added the allocations on purpose, in 82fb6809, 0fc27fc1 and ee2e1ab4
