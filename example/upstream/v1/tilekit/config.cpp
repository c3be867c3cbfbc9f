#include "tilekit/config.h"

#include <cstdio>
#include <cstdlib>

namespace tilekit {

// Returns the positive integer in the variable `name`, or else `fallback`.
static int read_int(const char* name, int fallback) {
  const char* text = std::getenv(name);
  if (text == nullptr) {
    return fallback;
  }
  char* end = nullptr;
  const long value = std::strtol(text, &end, 10);
  if (*end != '\0' || value < 1) {
    std::fprintf(stderr, "tilekit: ignoring %s=%s\n", name, text);
    return fallback;
  }
  return static_cast<int>(value);
}

int block_threads() {
  return read_int("TILEKIT_BLOCK_THREADS", 32);
}

int tile_edge() {
  return read_int("TILEKIT_TILE_EDGE", 16);
}

}  // namespace tilekit
