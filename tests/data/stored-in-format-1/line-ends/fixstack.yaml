format: 1
name: test
source:
  git: ../up
  rev: "daaaa7199002b184c4e29869c7638ea893764c19"
