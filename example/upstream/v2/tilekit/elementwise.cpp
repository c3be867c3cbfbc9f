#include "tilekit/elementwise.h"

#include "tilekit/device.h"

namespace tilekit {
namespace {

struct ScaleArgs {
  float* data;
  std::size_t count;
  float factor;
};

void scale_kernel(const Thread& thread, const void* raw) {
  const ScaleArgs& args = *static_cast<const ScaleArgs*>(raw);
  float* const data = args.data;
  const std::size_t count = args.count;
  const std::size_t i = thread.index();
  if (i < count) {
    data[i] *= args.factor;
  }
}

// A thread for each element, as far as the device allows.
Grid grid_for(std::size_t count, std::size_t threads) {
  const std::size_t wanted = (count + threads - 1) / threads;
  return Grid{wanted < kMaxBlocks ? wanted : kMaxBlocks, threads};
}

}  // namespace

void scale(float* data, std::size_t count, float factor, int threads) {
  const ScaleArgs args{data, count, factor};
  launch(grid_for(count, static_cast<std::size_t>(threads)), scale_kernel, &args);
}

}  // namespace tilekit
