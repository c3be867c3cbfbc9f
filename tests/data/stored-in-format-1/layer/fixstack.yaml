format: 1
name: test
source:
  git: ../up
  rev: "5b380b48759dc45c0dba665885f353acfffa282b"
layers: [{name: fork, git: ../up, rev: 'da585843b23e22f4672ed876ba1e350e3e44e88a', base: 'f4026b5f0ae8547f84131d5cc9c68c21fa0cb178'}]
