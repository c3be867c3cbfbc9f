# yaml-language-server: $schema=fixes/schema/manifest.json
format: 1
name: MLX ROCm overlay
source:
  git: https://github.com/ml-explore/mlx
  branch: main
  rev: 39886de461d4f014cd60a3a68ad42fd8d776754a
layers:
  - name: rocm-fork
    git: https://github.com/NripeshN/mlx
    branch: rocm-support
    rev: 75915908dfe5028335d318b10340313744fd3a8d
    base: 39886de461d4f014cd60a3a68ad42fd8d776754a
    paths: [CMakeLists.txt, "mlx/**", "!mlx/backend/cuda/**", "!mlx/backend/metal/**"]
    ported-from: {mlx/backend/rocm: mlx/backend/cuda}
patches: patches-rocm
upstreams:
  rocm-fork: {label: the fork, tracking: "lablup/mlxcel#1813", policy: propose}
# There is no `build:` here. The command that builds MLX belongs to the host project:
# give it with --build, or in fixstack.local.yaml.
