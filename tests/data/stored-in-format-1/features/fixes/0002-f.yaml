title: Fix 2
rationale: Because.
untested: x
upstream: {status: candidate}
patch: [{file: g.c, insert-before: "go();", with: "log();"}]
