title: Scale every element of a large array
rationale: |
  `scale` caps its grid at 64 blocks, but each thread handles one element, so
  with the default block size everything after the first 2,048 is silently left
  as it was. Each thread now strides across the array, as in the other kernels.
patch: patches/0002-scale-grid-stride.patch
tests:
  # The patch brings this regression test. A proof takes out the code, and leaves the test.
  - name: scales-past-the-grid
    run: |
      ${CXX:-c++} -std=c++17 -I. tests/scale_large.cpp "$FIXSTACK_BUILD/libtilekit.a" \
        -o "$FIXSTACK_BUILD/scale_large" && "$FIXSTACK_BUILD/scale_large"
    fails-with: 'element \d+ of \d+ is 1'
  # A host that does not declare `gpu` reports this test as not-run, never as passed.
  - name: scales-on-a-device
    run: tilekit-device-check scale --count 1000000
    requires: [gpu]
upstream:
  status: candidate
