// Products of dense row-major matrices.
#pragma once

#include <cstddef>

namespace tilekit {

// The operands of a product: `a` is m by k, `b` is k by n and `c` is m by n.
struct Product {
  const float* a;
  const float* b;
  float* c;
  std::size_t m;
  std::size_t n;
  std::size_t k;
};

// Sets c to alpha * a * b + beta * c. When beta is zero, c is not read.
void gemm(const Product& product, float alpha = 1.0f, float beta = 0.0f);

}  // namespace tilekit
