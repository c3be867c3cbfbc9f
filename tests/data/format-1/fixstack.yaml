format: 1
name: Frozen sample
author: "Sample Project <fixes@example.org>"
source: {git: ../up, branch: main, rev: 6005a52537aedbaef2faf1944b1d7792d75b3aee}
layers:
  - {name: fork, git: ../up, branch: fork, rev: 929a55d92c2ec39fa5f7cb5217b95362cb12f475, base: fa6c811d732d5648035d28c6a88f17985398f2b3, paths: ["*.txt"]}
upstreams:
  source: {label: upstream, tracking: "example/host#1", policy: hold}
features: [[], [gpu]]
build:
  - {name: nothing, run: "true", timeout: 60, when: [gpu]}
