#include "tilekit/tiling.h"

#include "tilekit/device.h"

namespace tilekit {
namespace {

constexpr Grid kTransposeGrid{4, 4};

struct TransposeArgs {
  const float* in;
  float* out;
  std::size_t rows;
  std::size_t cols;
  std::size_t edge;
};

// Moves one tile, clipped to the matrix.
void move_tile(const TransposeArgs& a, std::size_t top, std::size_t left) {
  for (std::size_t r = top; r < top + a.edge && r < a.rows; ++r) {
    for (std::size_t c = left; c < left + a.edge && c < a.cols; ++c) {
      a.out[c * a.rows + r] = a.in[r * a.cols + c];
    }
  }
}

void transpose_kernel(const Thread& thread, const void* raw) {
  const TransposeArgs& a = *static_cast<const TransposeArgs*>(raw);
  const std::size_t across = tile_count(a.cols, a.edge);
  const std::size_t tiles = tile_count(a.rows, a.edge) * across;
  for (std::size_t t = thread.index(); t < tiles; t += thread.grid_size()) {
    move_tile(a, t / across * a.edge, t % across * a.edge);
  }
}

}  // namespace

std::size_t tile_count(std::size_t extent, std::size_t edge) {
  return (extent + edge - 1) / edge;
}

void transpose(const float* in, float* out, std::size_t rows, std::size_t cols,
               int edge) {
  const TransposeArgs args{in, out, rows, cols, static_cast<std::size_t>(edge)};
  launch(kTransposeGrid, transpose_kernel, &args);
}

}  // namespace tilekit
