// A partial tile is counted, so transpose reaches the last rows and columns.
#include <cstddef>
#include <cstdio>

#include "tilekit/tiling.h"

constexpr std::size_t kRows = 5;
constexpr std::size_t kCols = 7;
constexpr int kEdge = 4;

int main() {
  float in[kRows * kCols];
  float out[kCols * kRows] = {};
  for (std::size_t i = 0; i < kRows * kCols; ++i) {
    in[i] = static_cast<float>(i + 1);
  }

  tilekit::transpose(in, out, kRows, kCols, kEdge);

  for (std::size_t r = 0; r < kRows; ++r) {
    for (std::size_t c = 0; c < kCols; ++c) {
      if (out[c * kRows + r] != in[r * kCols + c]) {
        std::fprintf(stderr, "row %zu, column %zu was not transposed\n", r, c);
        return 1;
      }
    }
  }
  if (tilekit::tile_count(0, kEdge) != 0 || tilekit::tile_count(8, kEdge) != 2) {
    std::fprintf(stderr, "an exact multiple of the edge has the wrong tile count\n");
    return 1;
  }
  return 0;
}
