title: Round tile counts up
rationale: |
  `tile_count` rounds down, so `transpose` skips the last rows and columns of a
  matrix whose sides are not multiples of the tile edge. The kernel already clips
  partial tiles, so counting them is enough.
patch: patches/0004-tile-count-round-up.patch
tests:
  - name: covers-partial-tiles
    cc: tests/partial_tiles.cpp
    sources: [tilekit/tiling.cpp, tilekit/device.cpp]
upstream:
  status: submitted
  url: https://example.org/tilekit/pull/7
