title: Fix 1
rationale: Because.
untested: x
upstream: {status: candidate}
patch: patches/1.patch
