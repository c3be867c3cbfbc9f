# yaml-language-server: $schema=schema/record.json
title: Range-check integer environment variables
section: Fixes to the fork's kernels
rationale: |
  Integer variables are read as a long and cast to int, so 4294967297 silently becomes 1. The new `env_int.h` has
  `env_int_or_default`: an unset or empty variable gives the default silently, and anything but a whole base-10
  number in range gives the default and one line on standard error. Each site keeps its result in a static, so it
  warns once. The helper replaces `parse_positive_int_env`, the three copies of `parse_non_negative_int_env` and
  the parsing in place, for 18 reads:

  | Variable | Default | Range |
  |---|--:|---|
  | `MLX_ROCM_GEMM_F32_SOLUTION_INDEX`, `MLX_ROCM_GEMM_BF16_SOLUTION_INDEX` | 0 | 0..INT_MAX |
  | `MLX_ROCM_GEMM_F32_BATCHED_SOLUTION_INDEX`, `MLX_ROCM_GEMM_BF16_BATCHED_SOLUTION_INDEX` | -1 | 0..INT_MAX |
  | `MLX_ROCM_QMM_DEQUANT_M_THRESHOLD` | -1 | 1..INT_MAX |
  | `MLX_ROCM_QMM_DEQUANT_CACHE_SIZE` | 8 | 0..INT_MAX; 0 is off |
  | `MLX_ROCM_QMV_TILE_N` | per architecture | 1..32 |
  | `MLX_ROCM_GROUPED_PREFILL_MIN_B` | 64 | 1..INT_MAX |
  | `MLX_GRIDX_MULT` | 4 | 1..INT_MAX |
  | `MLX_ROCM_MOE_SEG_MIN` | 1 | 1..INT_MAX |

  The threshold and the tile size were read on every call, and are now read once. The product with
  `MLX_GRIDX_MULT` is taken in 64 bits. The `size_t`, boolean and presence parsers and the `MLX_GRAPH_*` variables
  are out of scope. `MLX_ROCM_WMMA_QMM_MAX_M` (1..INT_MAX) exists only on top of another mlxcel fix, not in the
  fork, so it is not routed here.
reverts: [7c800305]   # only the parser that it added to qmm.hip
links: ["lablup/mlxcel#2152"]
patch:
  - {file: mlx/backend/rocm/env_int.h, copy: patches-rocm/env_int.h}

  - {file: mlx/backend/rocm/gemms/rocblas_gemm.cpp, include: mlx/backend/rocm/env_int.h}
  - {file: mlx/backend/rocm/gemms/rocblas_gemm.cpp, delete-function: parse_non_negative_int_env}
  - file: mlx/backend/rocm/gemms/rocblas_gemm.cpp
    replace: parse_non_negative_int_env($name, $fallback)
    with: |
      rocm::env_int_or_default(
          $name,
          $fallback,
          0,
          INT_MAX,
          "a non-negative integer")
    count: 4

  - {file: mlx/backend/rocm/matmul.cpp, include: mlx/backend/rocm/env_int.h}
  - {file: mlx/backend/rocm/matmul.cpp, delete-function: parse_non_negative_int_env}
  - file: mlx/backend/rocm/matmul.cpp
    replace: parse_non_negative_int_env($name, $fallback)
    with: |
      rocm::env_int_or_default(
          $name,
          $fallback,
          0,
          INT_MAX,
          "a non-negative integer")
    count: 4
  - file: mlx/backend/rocm/matmul.cpp
    within: moe_segment_min_avg
    replace: "[] {...}()"
    with: |
      rocm::env_int_or_default(
          "MLX_ROCM_MOE_SEG_MIN", 1, 1, INT_MAX, "a positive integer")

  - {file: mlx/backend/rocm/quantized/qmm.hip, include: mlx/backend/rocm/env_int.h}
  - {file: mlx/backend/rocm/quantized/qmm.hip, delete-function: parse_non_negative_int_env}
  - file: mlx/backend/rocm/quantized/qmm.hip
    replace: parse_non_negative_int_env($name, $fallback)
    with: |
      rocm::env_int_or_default(
          $name,
          $fallback,
          0,
          INT_MAX,
          "a non-negative integer")
    count: 4
  - {file: mlx/backend/rocm/quantized/qmm.hip, delete-function: parse_positive_int_env}
  - file: mlx/backend/rocm/quantized/qmm.hip
    replace: int env_threshold = parse_positive_int_env($name, $fallback)
    with: |
      static const int env_threshold = rocm::env_int_or_default(
          $name, $fallback, 1, INT_MAX, "a positive integer")
  - file: mlx/backend/rocm/quantized/qmm.hip
    within: dequant_cache_capacity
    replace: "[]() {...}()"
    with: |
      rocm::env_int_or_default(
          "MLX_ROCM_QMM_DEQUANT_CACHE_SIZE",
          8,
          0,
          INT_MAX,
          "a non-negative integer")
  # The default depends on the device, so the static holds only what the user asked for.
  - file: mlx/backend/rocm/quantized/qmm.hip
    replace: if (auto env = std::getenv("MLX_ROCM_QMV_TILE_N"); ...) ...;
    with: |
      static const int env_tile_n = rocm::env_int_or_default(
          "MLX_ROCM_QMV_TILE_N", 0, 1, 32, "1 to 32; 0 stands for the tuned size");
      if (env_tile_n > 0) {
        tile_n = env_tile_n;
      }
  - file: mlx/backend/rocm/quantized/qmm.hip
    replace: "kGroupedPrefillMinB = [] {...}()"
    with: |
      kGroupedPrefillMinB = rocm::env_int_or_default(
          "MLX_ROCM_GROUPED_PREFILL_MIN_B", 64, 1, INT_MAX, "a positive integer")
  - file: mlx/backend/rocm/quantized/qmm.hip
    replace: "gridx_mult = [] {...}()"
    with: |
      gridx_mult = rocm::env_int_or_default(
          "MLX_GRIDX_MULT", 4, 1, INT_MAX, "a positive integer")
  - file: mlx/backend/rocm/quantized/qmm.hip
    replace: std::min($blocks, avg_tiles * gridx_mult)
    with: |
      static_cast<int>(std::min<long long>(
          $blocks, 1LL * avg_tiles * gridx_mult))
tests:
  - {name: old-parsers-gone, absent: 'parse_\w+_int_env', in: ["mlx/backend/rocm/**"]}
  - name: no-direct-reads
    absent: 'getenv\s*\(\s*"MLX_(ROCM_(GEMM_\w+_SOLUTION_INDEX|QMM_DEQUANT_(M_THRESHOLD|CACHE_SIZE)|QMV_TILE_N|GROUPED_PREFILL_MIN_B|MOE_SEG_MIN)|GRIDX_MULT)"'
    in: ["mlx/backend/rocm/**"]
  - {name: all-reads-routed, present: 'env_int_or_default\(\s*"MLX_', count: 18, in: ["mlx/backend/rocm/**"]}
  - name: values-and-warnings
    cc: patches-rocm/tests/env_int_test.cpp
    cases:
      - name: unset
        env: {MLX_ROCM_QMM_DEQUANT_M_THRESHOLD: null}
        stdout: "-1"
        stderr: ""
      - name: empty
        env: {MLX_ROCM_QMM_DEQUANT_M_THRESHOLD: ""}
        stdout: "-1"
        stderr: ""
      - name: in range
        env: {MLX_ROCM_QMM_DEQUANT_M_THRESHOLD: "128"}
        stdout: "128"
        stderr: ""
      - name: zero
        env: {MLX_ROCM_QMM_DEQUANT_M_THRESHOLD: "0"}
        stdout: "-1"
        stderr: >-
          [ROCm] ignoring invalid MLX_ROCM_QMM_DEQUANT_M_THRESHOLD="0"
          (expected a positive integer); using the default -1
      - name: negative
        env: {MLX_ROCM_QMM_DEQUANT_M_THRESHOLD: "-1"}
        stdout: "-1"
        stderr: >-
          [ROCm] ignoring invalid MLX_ROCM_QMM_DEQUANT_M_THRESHOLD="-1"
          (expected a positive integer); using the default -1
      - name: trailing letters
        env: {MLX_ROCM_QMM_DEQUANT_M_THRESHOLD: "12abc"}
        stdout: "-1"
        stderr: >-
          [ROCm] ignoring invalid MLX_ROCM_QMM_DEQUANT_M_THRESHOLD="12abc"
          (expected a positive integer); using the default -1
      - name: one past INT_MAX
        env: {MLX_ROCM_QMM_DEQUANT_M_THRESHOLD: "2147483648"}
        stdout: "-1"
        stderr: >-
          [ROCm] ignoring invalid MLX_ROCM_QMM_DEQUANT_M_THRESHOLD="2147483648"
          (expected a positive integer); using the default -1
      - name: would wrap to 1
        env: {MLX_ROCM_QMM_DEQUANT_M_THRESHOLD: "4294967297"}
        stdout: "-1"
        stderr: >-
          [ROCm] ignoring invalid MLX_ROCM_QMM_DEQUANT_M_THRESHOLD="4294967297"
          (expected a positive integer); using the default -1
      - name: cache size that would wrap to 8
        env: {MLX_ROCM_QMM_DEQUANT_CACHE_SIZE: "4294967304"}
        args: [cache]
        stdout: "8"
        stderr: >-
          [ROCm] ignoring invalid MLX_ROCM_QMM_DEQUANT_CACHE_SIZE="4294967304"
          (expected a non-negative integer); using the default 8
      - name: cache off
        env: {MLX_ROCM_QMM_DEQUANT_CACHE_SIZE: "0"}
        args: [cache]
        stdout: "0"
        stderr: ""
  - {name: qmm-env, runner: mlxcel-test, args: [rocm_qmm_env], requires: [rocm-device]}
upstream:
  status: candidate
  to: rocm-fork
  title: Range-check the ROCm backend's integer environment variables
  body: |
    These variables are read as a long and cast to int, so 4294967297 silently becomes 1.

    This adds `env_int_or_default` in `env_int.h`, and uses it for all 18 reads, in place of `parse_positive_int_env`,
    the three copies of `parse_non_negative_int_env` and the parsing in place. An unset or empty variable gives the
    default. Anything but a whole base-10 number in the variable's range gives the default, and one line on standard
    error.
