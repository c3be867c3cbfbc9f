format: 1
name: tilekit with local fixes
author: "Example Project <fixes@example.org>"
source:
  git: upstream
  rev: v1
upstreams:
  source:
    label: tilekit
    tracking: "example/host#12"
    policy: propose
build:
  - name: tilekit
    cc:
      files: ["tilekit/*.cpp"]
      flags: [-std=c++17]
