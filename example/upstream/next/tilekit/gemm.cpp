#include "tilekit/gemm.h"

#include "tilekit/device.h"

namespace tilekit {
namespace {

constexpr Grid kGemmGrid{8, 32};

struct GemmArgs {
  Product product;
  const float* scales;  // alpha, then beta
};

// The sum over one row of a and one column of b.
float dot(const Product& p, std::size_t row, std::size_t col) {
  float sum = 0.0f;
  for (std::size_t i = 0; i < p.k; ++i) {
    sum += p.a[row * p.k + i] * p.b[i * p.n + col];
  }
  return sum;
}

void gemm_kernel(const Thread& thread, const void* raw) {
  const GemmArgs& args = *static_cast<const GemmArgs*>(raw);
  const Product& p = args.product;
  const float alpha = args.scales[0];
  const float beta = args.scales[1];
  for (std::size_t i = thread.index(); i < p.m * p.n; i += thread.grid_size()) {
    const float kept = beta == 0.0f ? 0.0f : beta * p.c[i];
    p.c[i] = alpha * dot(p, i / p.n, i % p.n) + kept;
  }
}

}  // namespace

std::size_t flop_count(const Product& product) {
  // A multiplication and an addition for each term of each sum.
  return 2 * product.m * product.n * product.k;
}

void gemm(const Product& product, float alpha, float beta) {
  if (product.m == 0 || product.n == 0) {
    return;
  }

  // The kernel reads the scales through a pointer. The usual pair is shared,
  // and any other pair goes on the heap so that it outlives the launch.
  const float* scales = nullptr;
  if (alpha == 1.0f && beta == 0.0f) {
    static const float usual[2] = {1.0f, 0.0f};
    scales = usual;
  } else {
    scales = new float[2]{alpha, beta};
  }

  const GemmArgs args{product, scales};
  launch(kGemmGrid, gemm_kernel, &args);
}

}  // namespace tilekit
