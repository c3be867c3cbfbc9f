// Prints one setting. The record's cases hold the environments and the answers.
#include <cstdio>
#include <cstring>

#include "tilekit/config.h"

int main(int argc, char** argv) {
  const char* setting = argc == 2 ? argv[1] : "";
  if (std::strcmp(setting, "block-threads") == 0) {
    std::printf("%d\n", tilekit::block_threads());
  } else if (std::strcmp(setting, "tile-edge") == 0) {
    std::printf("%d\n", tilekit::tile_edge());
  } else {
    std::fprintf(stderr, "usage: print_setting block-threads|tile-edge\n");
    return 2;
  }
  return 0;
}
