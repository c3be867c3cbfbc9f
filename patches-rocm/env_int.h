// Integer settings from the environment, checked against a range.

#pragma once

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>

namespace mlx::core::rocm {

// Returns the variable's value if all of it is a base-10 number from min_value
// to max_value. Otherwise returns default_value, which may lie outside that
// range, and warns unless the variable is unset or empty. Keep the result in a
// static, so that each site warns once.
inline int env_int_or_default(
    const char* name,
    int default_value,
    long min_value,
    long max_value,
    const char* expected) {
  const char* text = std::getenv(name);
  if (!text || !text[0]) {
    return default_value;
  }
  // strtol would skip leading white space.
  const char lead = text[text[0] == '-' || text[0] == '+' ? 1 : 0];
  char* rest = nullptr;
  errno = 0;
  const long number = std::strtol(text, &rest, 10);
  const bool is_number = lead >= '0' && lead <= '9' && !*rest && errno == 0;
  if (is_number && number >= min_value && number <= max_value &&
      number >= INT_MIN && number <= INT_MAX) {
    return static_cast<int>(number);
  }
  std::fprintf(
      stderr,
      "[ROCm] ignoring invalid %s=\"%s\" (expected %s); using the default %d\n",
      name,
      text,
      expected,
      default_value);
  return default_value;
}

} // namespace mlx::core::rocm
