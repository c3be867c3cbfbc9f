#include "tilekit/config.h"

extern "C" int host_tile_edge() {
  return tilekit::tile_edge();
}
