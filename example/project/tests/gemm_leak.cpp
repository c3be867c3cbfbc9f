// gemm frees every array that it allocates, and still honours its scales.
#include <cstddef>
#include <cstdio>
#include <cstdlib>

#include "tilekit/gemm.h"

static int live_arrays = 0;

void* operator new[](std::size_t size) {
  void* memory = std::malloc(size == 0 ? 1 : size);
  if (memory == nullptr) {
    std::abort();
  }
  ++live_arrays;
  return memory;
}

void operator delete[](void* memory) noexcept {
  if (memory != nullptr) {
    --live_arrays;
    std::free(memory);
  }
}

void operator delete[](void* memory, std::size_t) noexcept {
  operator delete[](memory);
}

int main() {
  const float a[2] = {1.0f, 2.0f};
  const float b[2] = {3.0f, 4.0f};
  float c = 10.0f;

  const int before = live_arrays;
  tilekit::gemm({a, b, &c, 1, 1, 2}, 2.0f, 0.5f);
  const int leaked = live_arrays - before;

  if (c != 27.0f) {
    std::fprintf(stderr, "2 * 11 + 0.5 * 10 gave %g, expected 27\n", c);
    return 1;
  }
  if (leaked != 0) {
    std::fprintf(stderr, "arrays leaked by one gemm: %d\n", leaked);
    return 1;
  }
  return 0;
}
