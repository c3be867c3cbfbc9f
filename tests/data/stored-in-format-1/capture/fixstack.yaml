format: 1
name: test
source:
  git: ../up
  rev: "f4026b5f0ae8547f84131d5cc9c68c21fa0cb178"
