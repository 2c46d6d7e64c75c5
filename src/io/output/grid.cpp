// A solved field on a regular grid, as .npy or VTK.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "core/runtime/check.h"
#include "io/dataset/string_list.h"
#include "spanfit/output.h"
#include "spanfit/output_file.h"

namespace spanfit::internal::formats {
namespace {

constexpr double kMaxGridPoints = 5e7;  // 800 MB of complex values.
constexpr Index kDefaultGridSize2d = 201;
constexpr Index kDefaultGridSize3d = 51;
constexpr Index kGridBatchSize = 1 << 16;  // Bounds the memory of the coordinates.

void validate_grid_bounds(const GridOptions& grid, Index dim) {
  require(std::ssize(grid.low) == dim && std::ssize(grid.high) == dim,
          "low and high must each have {} coordinates, got {} and {}", dim, grid.low.size(),
          grid.high.size());
  for (Index axis = 0; axis < dim; ++axis) {
    const double extent = grid.high[axis] - grid.low[axis];
    require(extent >= 0 && std::isfinite(extent),
            "low and high must be finite, with low <= high; got {} and {}", grid.low[axis],
            grid.high[axis]);
  }
}

// In VTK the first axis varies fastest, and in NumPy the last.
std::vector<Complex> evaluate_on_grid(const HelmholtzSolution& solution, const GridOptions& grid,
                                      bool is_first_axis_fastest, const Execution& execution) {
  Index point_count = 1;
  for (const Index size : grid.size) point_count *= size;
  std::vector<Complex> values;
  values.reserve(point_count);
  for (Index begin = 0; begin < point_count; begin += kGridBatchSize) {
    Array<double> x(std::min(kGridBatchSize, point_count - begin), solution.dim);
    for (Index row = 0; row < x.rows; ++row) {
      Index flat_index = begin + row;
      for (Index i = 0; i < x.cols; ++i) {
        const Index axis = is_first_axis_fastest ? i : x.cols - 1 - i;
        const Index size = grid.size[axis];
        const double fraction =
            static_cast<double>(flat_index % size) / std::max<double>(1, size - 1);
        x(row, axis) = std::lerp(grid.low[axis], grid.high[axis], fraction);
        flat_index /= size;
      }
    }
    const Array<Complex> batch =
        grid.scattered ? solution.scattered(x, execution) : solution.predict(x, execution);
    values.insert(values.end(), batch.data.begin(), batch.data.end());
  }
  return values;
}

std::string format_vtk_header(const GridOptions& grid, std::size_t point_count) {
  std::array<Index, 3> size = {1, 1, 1};
  std::array<double, 3> origin = {0, 0, 0};
  std::array<double, 3> spacing = {1, 1, 1};
  SPANFIT_ASSERT(grid.size.size() <= size.size());
  for (std::size_t axis = 0; axis < grid.size.size(); ++axis) {
    size[axis] = grid.size[axis];
    origin[axis] = grid.low[axis];
    if (size[axis] > 1) {
      spacing[axis] = (grid.high[axis] - grid.low[axis]) / static_cast<double>(size[axis] - 1);
    }
  }
  return fmt::format(
      "# vtk DataFile Version 3.0\nspanfit\nBINARY\nDATASET STRUCTURED_POINTS\n"
      "DIMENSIONS {} {} {}\nORIGIN {} {} {}\nSPACING {} {} {}\nPOINT_DATA {}\n",
      size[0], size[1], size[2], origin[0], origin[1], origin[2], spacing[0], spacing[1],
      spacing[2], point_count);
}

// The legacy format, in big-endian binary because its ASCII form cannot represent NaN.
void write_vtk(const std::filesystem::path& path, const GridOptions& grid,
               const std::vector<Complex>& values, bool is_real) {
  OutputFile file(path);
  file.write(format_vtk_header(grid, values.size()));
  const auto write_scalars = [&](const char* name, double (*get_scalar)(Complex)) {
    file.write(fmt::format("SCALARS {} double 1\nLOOKUP_TABLE default\n", name));
    for (const Complex value : values) {
      auto bytes = std::bit_cast<std::array<char, sizeof(double)>>(get_scalar(value));
      std::reverse(bytes.begin(), bytes.end());
      file.write({bytes.data(), bytes.size()});
    }
    file.write("\n");
  };
  write_scalars(is_real ? "value" : "re", [](Complex value) { return value.real(); });
  if (!is_real) {
    write_scalars("im", [](Complex value) { return value.imag(); });
    write_scalars("abs", [](Complex value) { return std::abs(value); });
  }
  file.commit();
}

}  // namespace
}  // namespace spanfit::internal::formats

namespace spanfit {

using namespace internal;
using namespace internal::formats;

std::vector<Index> resolve_grid_size(std::vector<Index> size, Index dim,
                                     const std::string& option_name) {
  require(dim == 2 || dim == 3, "{}: dim must be 2 or 3, got {}", option_name, dim);
  if (size.empty()) size.push_back(dim == 2 ? kDefaultGridSize2d : kDefaultGridSize3d);
  if (size.size() == 1) size = std::vector<Index>(dim, size[0]);
  require(std::ssize(size) == dim && *std::min_element(size.begin(), size.end()) >= 1,
          "{}: give one positive count, or {} of them", option_name, dim);
  double point_count = 1;
  Strings counts;
  for (const Index count : size) {
    point_count *= static_cast<double>(count);
    counts.push_back(std::to_string(count));
  }
  require(point_count <= kMaxGridPoints, "{}: {} points are more than the limit of {:.0f}",
          option_name, join_strings(counts, " by "), kMaxGridPoints);
  return size;
}

void write_grid(const std::filesystem::path& path, const HelmholtzSolution& solution,
                GridOptions grid, const Execution& execution) {
  const bool is_vtk = has_extension(path, ".vtk");
  require(is_vtk || has_extension(path, ".npy"), "{}: the name must end in .npy or .vtk",
          path.string());
  grid.size = resolve_grid_size(grid.size, solution.dim, "size");
  if (grid.low.empty() && grid.high.empty()) {
    grid.low = solution.low;
    grid.high = solution.high;
  }
  validate_grid_bounds(grid, solution.dim);
  const std::vector<Complex> field = evaluate_on_grid(solution, grid, is_vtk, execution);
  if (is_vtk) return write_vtk(path, grid, field, solution.is_real);
  const Values values(field);
  write_npy_array(path, solution.is_real ? Values(values.real) : values, grid.size);
}

}  // namespace spanfit
