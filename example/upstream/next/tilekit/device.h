// A compute device, imitated on the CPU. A kernel runs once for each thread of
// a grid, and a launch returns when the last thread has finished.
#pragma once

#include <cstddef>

namespace tilekit {

// The most blocks that one launch may have.
constexpr std::size_t kMaxBlocks = 64;

struct Grid {
  std::size_t blocks;
  std::size_t threads_per_block;
};

// One thread's place in its grid.
struct Thread {
  Grid grid;
  std::size_t block;
  std::size_t lane;

  // This thread's number, counted across the whole grid.
  std::size_t index() const { return block * grid.threads_per_block + lane; }

  // How many threads the whole grid has.
  std::size_t grid_size() const { return grid.blocks * grid.threads_per_block; }
};

using Kernel = void (*)(const Thread& thread, const void* args);

// Runs `kernel` on each thread. Aborts if the grid has too many blocks.
void launch(Grid grid, Kernel kernel, const void* args);

}  // namespace tilekit
