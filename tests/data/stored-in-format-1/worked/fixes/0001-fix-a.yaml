# yaml-language-server: $schema=schema/record.json
title: "Fix a"
rationale: |
  TODO: what is wrong, who meets it, and why this fix.
patch: patches/0001-fix-a.patch
# Link a test in its place, such as
#   tests: [{name: old-call-gone, absent: 'old_call\(', in: ["src/**"]}]
tests: [{name: has-five, present: five, in: [a]}]
upstream:
  status: candidate
