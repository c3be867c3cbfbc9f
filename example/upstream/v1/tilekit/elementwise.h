// Operations on each element of an array.
#pragma once

#include <cstddef>

#include "tilekit/config.h"

namespace tilekit {

// Multiplies `count` elements by `factor`, in blocks of `threads` threads.
void scale(float* data, std::size_t count, float factor,
           int threads = block_threads());

}  // namespace tilekit
