// Range-checked integers from the environment.
#pragma once

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>

namespace tilekit {

// Returns the variable `name` if it holds an integer from 1 to INT_MAX, or else
// `fallback`. A variable that is set but unusable is reported on standard error.
inline int positive_env_int(const char* name, int fallback) {
  const char* text = std::getenv(name);
  if (text == nullptr) {
    return fallback;
  }
  char* end = nullptr;
  errno = 0;
  const long value = std::strtol(text, &end, 10);
  if (errno == ERANGE || *end != '\0' || value < 1 || value > INT_MAX) {
    std::fprintf(stderr, "tilekit: ignoring %s=%s\n", name, text);
    return fallback;
  }
  return static_cast<int>(value);
}

}  // namespace tilekit
