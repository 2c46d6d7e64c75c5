// spanfit's half of versus_torch_cuda.py: times one step on the GPU, or whole fits.
//
//     cuda_timer step|fit DIRECTORY WAVENUMBER
//
// DIRECTORY holds raw doubles: x (rows, 2), y (rows, complex), and for a step the angles of the
// waves and their complex coefficients. A step leaves its moments there.
#include <fmt/core.h>

#include <chrono>
#include <filesystem>
#include <fstream>

#include "core/runtime/parallel.h"
#include "waves/objective/sweep.h"

namespace spanfit::internal {
namespace {

namespace fs = std::filesystem;

template <class T>
Array<T> read_raw(const fs::path& path, Index cols = 1) {
  const auto bytes = static_cast<Index>(fs::file_size(path));
  Array<T> array(bytes / static_cast<Index>(sizeof(T)) / cols, cols);
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(array.data.data()), bytes);
  return array;
}

/// The median in milliseconds, after a call to warm up.
double measure_median_time(int repeats, const std::function<void()>& call) {
  using Clock = std::chrono::steady_clock;
  call();
  std::vector<double> times(repeats);
  for (double& time : times) {
    const Clock::time_point start = Clock::now();
    call();
    time = std::chrono::duration<double, std::milli>(Clock::now() - start).count();
  }
  std::ranges::sort(times);
  return times[repeats / 2];
}

void time_step(const fs::path& directory, View<double> x, const Values& y, double wavenumber) {
  const ExecutionScope scope({});
  Samples samples = make_samples(x, y, {}, 0.0, false);
  samples.centre.setZero();  // As in the other half.
  std::shared_ptr<cuda::DeviceSamples> device_samples;
  const double copying = measure_median_time(3, [&] { device_samples = copy_to_device(samples); });
  Field field;
  std::vector<Tangent> tangents;
  for (const double angle : read_raw<double>(directory / "angles").data) {
    const Eigen::Vector2cd vector(wavenumber * std::cos(angle), wavenumber * std::sin(angle));
    tangents.push_back({field.size(), Eigen::Vector2cd(-vector(1), vector(0))});
    field.waves.emplace_back(vector, 1);
  }
  const Matrix factors =
      -samples.value_scale * to_real_factors(to_matrix(read_raw<Complex>(directory / "coef")));
  ReducedSystem moments;
  const double time = measure_median_time(21, [&] {
    moments = sweep(samples, {0, 1}, field, tangents, 0.0, device_samples.get())
                  .compute_gram_system(factors);
  });
  moments.cross.rightCols(2) /= samples.value_scale;
  std::ofstream(directory / "cross", std::ios::binary)
      .write(reinterpret_cast<const char*>(moments.cross.data()),
             static_cast<std::streamsize>(moments.cross.size() * sizeof(double)));
  fmt::print("{} {} {}\n", time, moments.target_energy / square(samples.value_scale), copying);
}

void time_fits(View<double> x, const Values& y, double wavenumber) {
  PlaneWaveOptions options;
  options.wavenumber = {wavenumber};
  for (const Device device : {Device::kCpu, Device::kCuda}) {
    options.device = device;
    PlaneWaveModel model;
    const double time = measure_median_time(3, [&] { model = fit_plane_waves(x, y, options); });
    fmt::print("{} {} {}\n", time, model.n_waves(), model.summary.cost);
  }
}

}  // namespace
}  // namespace spanfit::internal

int main(int argc, char** argv) try {
  using namespace spanfit;
  using namespace spanfit::internal;
  if (argc != 4) throw std::invalid_argument("usage: cuda_timer step|fit DIRECTORY WAVENUMBER");
  const fs::path directory = argv[2];
  const Array<double> x = read_raw<double>(directory / "x", 2);
  const Array<Complex> y = read_raw<Complex>(directory / "y");
  if (std::string_view(argv[1]) == "step") {
    time_step(directory, x, y, std::stod(argv[3]));
  } else {
    time_fits(x, y, std::stod(argv[3]));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
