title: Range-check integer environment variables
rationale: |
  Settings are parsed as `long` and cast to `int`, so a large value wraps:
  `TILEKIT_TILE_EDGE=4294967296` becomes 0, and `transpose` divides by it. A
  value that does not fit is now reported and ignored, like any other bad value.
patch:
  - file: tilekit/env_int.h
    copy: patches/tilekit/env_int.h
  - file: tilekit/config.cpp
    include: tilekit/env_int.h
  - file: tilekit/config.cpp
    delete-function: read_int
  - file: tilekit/config.cpp
    replace: "read_int($name, $fallback)"
    with: "positive_env_int($name, $fallback)"
    count: 2  # if upstream adds a third setting, the fix stops and lists the places
tests:
  - name: old-parser-gone
    absent: '\bread_int\b'
    in: ["tilekit/**"]
  - name: settings-stay-in-range
    cc: tests/print_setting.cpp
    sources: [tilekit/config.cpp]
    cases:
      - name: largest int
        env: {TILEKIT_TILE_EDGE: "2147483647"}
        args: [tile-edge]
        stdout: "2147483647"
        stderr: ""
      - name: would wrap to zero
        env: {TILEKIT_TILE_EDGE: "4294967296"}
        args: [tile-edge]
        stdout: "16"
        stderr: "tilekit: ignoring TILEKIT_TILE_EDGE=4294967296"
      - name: would wrap below zero
        env: {TILEKIT_BLOCK_THREADS: "2147483648"}
        args: [block-threads]
        stdout: "32"
        stderr: "tilekit: ignoring TILEKIT_BLOCK_THREADS=2147483648"
      - name: not a number
        env: {TILEKIT_BLOCK_THREADS: "64k"}
        args: [block-threads]
        exit: 0
        stdout: "32"
        stderr: "tilekit: ignoring TILEKIT_BLOCK_THREADS=64k"
upstream:
  status: candidate
