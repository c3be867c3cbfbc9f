#include "tilekit/device.h"

#include <cstdio>
#include <cstdlib>

namespace tilekit {

void launch(Grid grid, Kernel kernel, const void* args) {
  if (grid.blocks > kMaxBlocks) {
    std::fprintf(stderr, "tilekit: %zu blocks asked for, the device has %zu\n",
                 grid.blocks, kMaxBlocks);
    std::abort();
  }
  for (std::size_t block = 0; block < grid.blocks; ++block) {
    for (std::size_t lane = 0; lane < grid.threads_per_block; ++lane) {
      kernel(Thread{grid, block, lane}, args);
    }
  }
}

}  // namespace tilekit
