title: Stop gemm leaking its scales
rationale: |
  For any scales but alpha 1 and beta 0, `gemm` allocates a pair of floats and
  never frees it, so a long-running caller grows with every call. A launch has
  finished when it returns, so the pair can live on the stack.
rejected:
  - option: Free the pair after the launch
    why: It keeps an allocation per call, and two paths where one will do.
revisit: If `launch` ever returns before its kernel ends, the stack pair would dangle.
# These edits name code instead of quoting it: `...` skips a balanced run of tokens.
patch:
  - file: tilekit/gemm.cpp
    within: gemm
    replace-comment: "goes on the heap"
    with: "// The launch ends before this function does, so the stack can hold the pair."
  - file: tilekit/gemm.cpp
    within: gemm
    replace: "const float* scales = nullptr; if (...) {...} else {...}"
    with: "const float scales[2] = {alpha, beta};"
tests:
  - name: no-heap-pair
    absent: 'new\s+float'
    in: [tilekit/gemm.cpp]
  - name: nothing-left-allocated
    cc: tests/gemm_leak.cpp
    sources: [tilekit/gemm.cpp, tilekit/device.cpp]
upstream:
  status: local
  reason: It is safe only while launches are synchronous, and upstream may want to change that.
