title: Fix 1
rationale: Because.
untested: x
upstream: {status: candidate}
when: [gpu]
patch: [{file: g.c, replace: "{ go(); }", with: "go();"}]
