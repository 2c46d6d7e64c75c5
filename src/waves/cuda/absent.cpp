// The stub for builds without CUDA.
#include "spanfit/error.h"
#include "waves/cuda/device_samples.h"

namespace spanfit::internal::cuda {

std::shared_ptr<DeviceSamples> allocate_device_samples(Index, Index, Index) {
  throw Error(
      "device is 'cuda', but spanfit was built without CUDA; build it with the CMake option "
      "SPANFIT_CUDA=ON, or use device 'cpu'");
}

}  // namespace spanfit::internal::cuda
