title: Spell it out
rationale: Words read better.
needs: [1]
when: [gpu]
patch: patches/2.patch
strip: 0
tests:
  - {name: spelt, run: grep -q fifteen notes.txt, timeout: 60, exclusive: true}
  - {name: on-a-device, runner: device, args: [x], requires: [gpu]}
upstream: {status: local, reason: A matter of taste.}
