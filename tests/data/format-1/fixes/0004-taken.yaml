title: Taken upstream
rationale: It was needed once.
patch: []
untested: Nothing is left to test.
upstream: {status: merged, url: "https://example.org/pull/4", commit: 0123abcd}
retired: Absorbed.
