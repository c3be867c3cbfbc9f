# yaml-language-server: $schema=schema/record.json
title: "Fix b"
rationale: |
  TODO: what is wrong, who meets it, and why this fix.
patch: patches/0002-fix-b.patch
# Link a test in its place, such as
#   tests: [{name: old-call-gone, absent: 'old_call\(', in: ["src/**"]}]
tests: [{name: has-five, present: five, in: [b]}]
upstream:
  status: local
  reason: Not yet reviewed for upstream.
