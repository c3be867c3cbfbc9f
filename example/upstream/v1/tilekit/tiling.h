// Work on a row-major matrix, one square tile at a time.
#pragma once

#include <cstddef>

#include "tilekit/config.h"

namespace tilekit {

// How many tiles with sides of `edge` it takes to cover `extent` elements.
std::size_t tile_count(std::size_t extent, std::size_t edge);

// Writes the transpose of `in`, which is rows by cols, to `out`.
void transpose(const float* in, float* out, std::size_t rows, std::size_t cols,
               int edge = tile_edge());

}  // namespace tilekit
