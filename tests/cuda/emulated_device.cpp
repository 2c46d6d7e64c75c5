// DeviceSamples on the CPU, so that cuda_test.cpp checks the host's side of the sweep without a
// GPU.
#include "core/linalg/types.h"
#include "waves/cuda/device_samples.h"

namespace spanfit::internal::cuda {
namespace {

class EmulatedSamples final : public DeviceSamples {
 public:
  EmulatedSamples(Index rows, Index dim, Index targets)
      : dim_(dim), table_(rows, dim + 1 + targets) {}

  void store(View<double> part, Index first_row, Index first_column) override {
    for (Index j = 0; j < part.cols; ++j) {
      std::copy_n(&part(0, j), part.rows, &table_(first_row, first_column + j));
    }
  }

  double reduce(const Columns& columns, double* cross) override {
    const Matrix features = compute_features(columns);
    Matrix targets = table_.middleCols(dim_ + 1 + columns.first_target, columns.targets);
    targets += features.leftCols(columns.basis()) *
               Matrix::Map(columns.factors, columns.basis(), columns.targets);
    auto result = Matrix::Map(cross, features.cols(), features.cols() + columns.targets);
    result.leftCols(features.cols()) = features.transpose() * features;
    result.rightCols(columns.targets) = features.transpose() * targets;
    return targets.squaredNorm();
  }

 private:
  Complex evaluate_form(const AffineForm& form, Index row) const {
    Complex value = form[dim_];
    for (Index axis = 0; axis < dim_; ++axis) value += form[axis] * table_(row, axis);
    return value;
  }

  Matrix compute_features(const Columns& columns) const {
    Matrix features = Matrix::Zero(table_.rows(), columns.features());
    for (Index row = 0; row < table_.rows(); ++row) {
      if (table_(row, dim_) == 0.0) continue;  // A wave may overflow at a row of zero weight.
      Index col = 0;
      const auto append = [&](Complex value) {
        features(row, col++) = value.real();
        features(row, col++) = value.imag();
      };
      for (const AffineForm& form : columns.waves) {
        append(table_(row, dim_) * std::exp(kI * evaluate_form(form, row)));
      }
      for (const Index wave : columns.self_conjugate_waves) features(row, 2 * wave + 1) = 0.0;
      if (columns.has_intercept) features(row, col++) = table_(row, dim_);
      for (const auto& [wave, form] : columns.derivatives) {
        append(kI * evaluate_form(form, row) *
               Complex(features(row, 2 * wave), features(row, 2 * wave + 1)));
      }
    }
    return features;
  }

  Index dim_;
  Matrix table_;
};

}  // namespace

std::shared_ptr<DeviceSamples> allocate_device_samples(Index rows, Index dim, Index targets) {
  return std::make_shared<EmulatedSamples>(rows, dim, targets);
}

}  // namespace spanfit::internal::cuda
