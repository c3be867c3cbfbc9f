title: Scale every element of a large array
rationale: |
  `scale` caps its grid at 64 blocks, but each thread handles one element, so
  with the default block size everything after the first 2,048 is silently left
  as it was. Each thread now strides across the array, as in the other kernels.
patch: patches/0002-scale-grid-stride.patch
tests:
  - name: scales-past-the-grid
    cc: tests/scale_large.cpp
    sources: [tilekit/elementwise.cpp, tilekit/device.cpp]
  # A host that does not declare `gpu` reports this test as not-run, never as passed.
  - name: scales-on-a-device
    run: tilekit-device-check scale --count 1000000
    requires: [gpu]
upstream:
  status: candidate
