// Prints one setting, read twice through a static as the backend reads it, so
// that a case sees the value and that there is exactly one warning.

#include "mlx/backend/rocm/env_int.h"

#include <cstring>

using mlx::core::rocm::env_int_or_default;

static int threshold() {
  static const int value = env_int_or_default(
      "MLX_ROCM_QMM_DEQUANT_M_THRESHOLD", -1, 1, INT_MAX, "a positive integer");
  return value;
}

static int cache_size() {
  static const int value = env_int_or_default(
      "MLX_ROCM_QMM_DEQUANT_CACHE_SIZE", 8, 0, INT_MAX, "a non-negative integer");
  return value;
}

int main(int argc, char** argv) {
  const bool is_cache = argc > 1 && std::strcmp(argv[1], "cache") == 0;
  int (*read)() = is_cache ? cache_size : threshold;
  const int first = read();
  std::printf("%d\n", first);
  return read() == first ? 0 : 1;
}
