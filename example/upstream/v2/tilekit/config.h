// Settings from the environment. Each is a positive integer; anything else is
// reported on standard error, and the default is used.
#pragma once

namespace tilekit {

// Threads in a block: TILEKIT_BLOCK_THREADS, 32 by default.
int block_threads();

// Rows and columns in a tile: TILEKIT_TILE_EDGE, 16 by default.
int tile_edge();

}  // namespace tilekit
