// scale reaches each element exactly once, even with more elements than threads.
#include <cstddef>
#include <cstdio>

#include "tilekit/device.h"
#include "tilekit/elementwise.h"

constexpr int kThreads = 32;
constexpr std::size_t kCount = 2 * tilekit::kMaxBlocks * kThreads + 5;

int main() {
  static float data[kCount];
  for (float& element : data) {
    element = 1.0f;
  }

  tilekit::scale(data, kCount, 3.0f, kThreads);

  for (std::size_t i = 0; i < kCount; ++i) {
    if (data[i] != 3.0f) {
      std::fprintf(stderr, "element %zu of %zu is %g, expected 3\n", i, kCount, data[i]);
      return 1;
    }
  }
  return 0;
}
