#include "waves/cuda/device_samples.h"

#include <cuda_runtime_api.h>

#include <mutex>
#include <string>

#include "spanfit/error.h"
#include "waves/cuda/plan.h"

namespace spanfit::internal::cuda {
namespace {

/// The first compute capability with the kernels' tensor instruction.
constexpr int kMinComputeCapability = 9;

void check_status(cudaError_t status, const std::string& failure = "the GPU failed") {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears the error, or a later fit would report it.
  throw Error("device is 'cuda', but " + failure + " (" + cudaGetErrorString(status) + ")");
}

/// A grow-only GPU buffer, since an allocation takes longer than a sweep.
template <class T>
class Buffer {
 public:
  T* reserve(Index count) {
    const std::size_t bytes = count * sizeof(T);
    if (bytes > bytes_) {
      data_.reset();
      bytes_ = 0;
      void* data = nullptr;
      check_status(cudaMalloc(&data, bytes),
                   "the GPU has no free memory for " + std::to_string(bytes) + " bytes");
      data_.reset(data);
      bytes_ = bytes;
    }
    return data();
  }
  const T* assign(const std::vector<T>& values) {
    check_status(cudaMemcpyAsync(reserve(std::ssize(values)), values.data(),
                                 values.size() * sizeof(T), cudaMemcpyHostToDevice));
    return data();
  }
  T* data() const { return static_cast<T*>(data_.get()); }

 private:
  std::unique_ptr<void, cudaError_t (*)(void*)> data_{nullptr, cudaFree};
  std::size_t bytes_ = 0;
};

class CudaDeviceSamples : public DeviceSamples {
 public:
  CudaDeviceSamples(Index rows, Index dim, Index targets)
      : rows_((rows + kMaxRows - 1) / kMaxRows * kMaxRows), dim_(dim) {
    check_status(cudaGetDevice(&device_), "no CUDA device can be used");
    if (get_attribute(cudaDevAttrComputeCapabilityMajor) < kMinComputeCapability) {
      throw Error("device is 'cuda', but the GPU's compute capability is below 9.0");
    }
    // A block also keeps its job in shared memory.
    constexpr int kReservedBytes = 1024;
    resources_ = {get_attribute(cudaDevAttrMultiProcessorCount),
                  get_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - kReservedBytes};
    const Index size = rows_ * (dim + 1 + targets);
    check_status(cudaMemset(table_.reserve(size), 0, size * sizeof(double)));
  }

  void store(View<double> part, Index first_row, Index first_column) override {
    check_status(cudaSetDevice(device_));
    for (Index j = 0; j < part.cols; ++j) {
      check_status(cudaMemcpy(table_.data() + (first_column + j) * rows_ + first_row, &part(0, j),
                              part.rows * sizeof(double), cudaMemcpyHostToDevice));
    }
  }

  double reduce(const Columns& columns, double* cross) override {
    const Plan plan(columns, dim_, rows_, resources_);
    std::vector<double> sums(plan.jobs.size() * plan.grid.warps * kSquareSums);
    run(plan, columns, sums);
    return plan.unpack(sums, cross);
  }

 private:
  int get_attribute(cudaDeviceAttr name) const {
    int value = 0;
    check_status(cudaDeviceGetAttribute(&value, name, device_));
    return value;
  }

  void run(const Plan& plan, const Columns& columns, std::vector<double>& sums) {
    // A kernel's limit on shared memory is one setting for all the fits of a process.
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    check_status(cudaSetDevice(device_));
    Sweep sweep{.rows = rows_,
                .dim = static_cast<int>(dim_),
                .points = table_.data(),
                .targets = table_.data() + (dim_ + 1 + columns.first_target) * rows_,
                .n_targets = static_cast<int>(columns.targets),
                .waves = waves_.assign(plan.waves),
                .n_waves = static_cast<int>(plan.waves.size()),
                .forms = forms_.assign(plan.forms),
                .wave_columns = static_cast<int>(2 * plan.forms.size()),
                .factors = factors_.assign(plan.factors)};
    const Job* jobs = jobs_.assign(plan.jobs);
    if (!plan.fuses_residual) {
      launch_residual(sweep, residual_.reserve(rows_ * columns.targets));
      check_status(cudaGetLastError());
      sweep.targets = residual_.data();
      sweep.factors = nullptr;
    }
    launch_gram(sweep, jobs, plan.grid,
                partial_.reserve(std::ssize(sums) * plan.grid.blocks_per_job),
                sums_.reserve(std::ssize(sums)));
    check_status(cudaGetLastError());
    check_status(cudaMemcpy(sums.data(), sums_.data(), sums.size() * sizeof(double),
                            cudaMemcpyDeviceToHost));
  }

  Index rows_;
  Index dim_;
  int device_ = 0;
  Resources resources_;
  Buffer<double> table_;
  Buffer<PackedWave> waves_;
  Buffer<PackedForm> forms_;
  Buffer<Pair> factors_;
  Buffer<Job> jobs_;
  Buffer<double> residual_;
  Buffer<double> partial_;
  Buffer<double> sums_;
};

}  // namespace

std::shared_ptr<DeviceSamples> allocate_device_samples(Index rows, Index dim, Index targets) {
  return std::make_shared<CudaDeviceSamples>(rows, dim, targets);
}

}  // namespace spanfit::internal::cuda
