title: Fix 2
rationale: Because.
untested: x
upstream: {status: candidate}
patch: patches/2.patch
