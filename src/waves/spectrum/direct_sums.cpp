#include "waves/spectrum/direct_sums.h"

#include "core/runtime/check.h"
#include "core/runtime/exchange.h"
#include "waves/objective/wave_kernels.h"

namespace spanfit::internal {
namespace {

bool is_negated_by_reversal(const Matrix& wavevectors) {
  for (Index i = 0, count = wavevectors.cols(); 2 * i < count; ++i) {
    for (Index a = 0; a < wavevectors.rows(); ++a) {
      if (wavevectors(a, i) != -wavevectors(a, count - 1 - i)) return false;
    }
  }
  return true;
}

}  // namespace

void expand_to_channels(const Eigen::Ref<const ComplexMatrix>& channels, FloatRows& rows) {
  rows.values.resize(2 * rows.rows * channels.cols());
  for (Index c = channels.cols() - 1; c >= 0; --c) {
    for (Index i = 0; i < rows.rows; ++i) {
      const Complex value =
          std::conj(channels(i, c)) * Complex(rows.values[2 * i], rows.values[2 * i + 1]);
      rows.values[2 * (c * rows.rows + i)] = static_cast<float>(value.real());
      rows.values[2 * (c * rows.rows + i) + 1] = static_cast<float>(value.imag());
    }
  }
}

DirectSums::DirectSums(const Matrix& wavevectors, Index columns)
    : columns_(columns),
      count_(wavevectors.cols()),
      computed_count_(is_negated_by_reversal(wavevectors) ? (count_ + 1) / 2 : count_) {
  const Index padded = (computed_count_ + kCandidateGroup - 1) / kCandidateGroup * kCandidateGroup;
  rates_.setZero(padded, wavevectors.rows());
  for (Index a = 0; a < wavevectors.rows(); ++a) {
    for (Index i = 0; i < computed_count_; ++i)
      rates_(i, a) = static_cast<float>(wavevectors(a, i) / kPi);
  }
  sums_.setZero(padded, 4 * columns);
}

void DirectSums::add(const FloatRows& rows) {
  SPANFIT_ASSERT(std::ssize(rows.points) == rows.rows * rates_.cols());
  SPANFIT_ASSERT(std::ssize(rows.values) == 2 * rows.rows * columns_);
  correlate({rates_.cols(), rows.rows, columns_, rates_.rows(), rates_.data(), rows.points.data(),
             rows.values.data(), sums_.data()});
}

void DirectSums::add(const DirectSums& other) { sums_ += other.sums_; }

void DirectSums::add_other_ranks(Ranks* ranks) { sum_over_ranks(ranks, as_span(sums_)); }

inline std::complex<float> DirectSums::get_sum(Index i, Index column) const {
  const float sign = i < computed_count_ ? 1.0F : -1.0F;
  const auto parts = sums_.block<1, 4>(i < computed_count_ ? i : count_ - 1 - i, 4 * column);
  return {parts(0) + sign * parts(1), parts(2) - sign * parts(3)};
}

float DirectSums::compute_power(Index i) const {
  float total = 0.0F;
  for (Index c = 0; c < columns_; ++c) {
    const std::complex<float> z = get_sum(i, c);
    total += z.real() * z.real() + z.imag() * z.imag();
  }
  return total;
}

Complex DirectSums::combine_channels(Index i, const SymbolTerms& channel_weights) const {
  Complex total = 0.0;
  for (Index c = 0; c < columns_; ++c)
    total += std::conj(channel_weights(c)) * Complex(get_sum(i, c));
  return total;
}

}  // namespace spanfit::internal
