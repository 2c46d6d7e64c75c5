#include "waves/spectrum/candidates.h"

#include "core/linalg/fft.h"
#include "core/linalg/validate.h"

namespace spanfit::internal {
namespace {

/// The phase step between candidates, across the half width. Two per resolution cell lose at most
/// 20% of a peak's power on each axis. The sphere's grid is oblique to its surface, so it is finer.
constexpr double kGridPhase = kPi / 2.0;
constexpr double kSpherePhase = kPi / 3.0;
/// A scan holds a few floats for each candidate.
constexpr double kMaxCandidateCount = 1 << 26;
/// An FFT this large takes a few milliseconds.
constexpr double kCheapFftSize = 1 << 18;
/// The limit on bins along a lattice axis. Above it, if the band's maximum phase per lattice step
/// is below kNarrowBandPhase, neighbouring points share a bin as scattered ones do.
constexpr double kMaxLatticeBinCount = 1 << 23;
constexpr double kNarrowBandPhase = kPi / 8.0;
/// Enough candidates to estimate the noise around a narrow band.
constexpr Index kMinCandidateCount1d = 128;

void require_scan_size(double candidates, const Problem& problem) {
  require(candidates <= kMaxCandidateCount,
          "the scan would try {:.3g} wavevectors, and the limit is {:.3g}: {}", candidates,
          kMaxCandidateCount,
          problem.has_free_wavevectors() ? "give a narrower band, or fit a shorter range of x"
                                         : "check that wavenumber is in radians per unit of x");
}

/// Bins per half wavelength of the fastest candidate. One loses 60% of its power, two lose 20%.
double choose_oversampling(double cells, Index dim) {
  const double max_factor = std::pow(kCheapFftSize / cells, 1.0 / static_cast<double>(dim));
  return std::clamp(max_factor, dim == 1 ? 2.0 : 1.25, 2.0);
}

/// The number of resolution cells along each scattered axis, for evenly distributed samples.
double count_scattered_resolution_cells(const Samples& samples) {
  auto points = static_cast<double>(samples.active_row_count);
  double axes = 0.0;
  for (Index a = 0; a < samples.dim(); ++a) {
    const double step = samples.lattice_step(a);
    if (step > 0.0) {
      points /= 2.0 * samples.half_width(a) / step + 1.0;
    } else {
      ++axes;
    }
  }
  const double isotropic_count =
      std::pow(samples.active_row_count, 1.0 / static_cast<double>(samples.dim()));
  return axes > 0.0 ? std::max(isotropic_count, std::pow(points, 1.0 / axes)) : 0.0;
}

Candidates make_sphere_candidates(const Problem& problem) {
  const Samples& samples = problem.samples;
  const double k = problem.space.high;
  constexpr double kMinStepsPerRadius = 4.0;
  Candidates candidates;
  const Index dim = samples.dim();
  Point axis_counts(dim);
  candidates.step.resize(dim);
  double cube_count = 1.0;
  double face_fraction = 0.0;
  for (Index a = 0; a < dim; ++a) {
    candidates.step(a) = std::min(kSpherePhase / samples.half_width(a), k / kMinStepsPerRadius);
    axis_counts(a) = 2.0 * k / candidates.step(a) + 1.0;
    cube_count *= axis_counts(a);
    face_fraction += 1.0 / axis_counts(a);
  }
  require_scan_size(2.0 * cube_count * face_fraction, problem);
  candidates.list = make_sphere_points(k, candidates.step);
  // Candidates fall between FFT bins, so the bins are more closely spaced.
  constexpr double kFftStepRatio = 0.75;
  const double bins = choose_oversampling(cube_count, dim) / kFftStepRatio;
  candidates.fft_step.resize(dim);
  candidates.fft_size.resize(dim);
  for (Index a = 0; a < dim; ++a) {
    candidates.fft_step(a) = kFftStepRatio * candidates.step(a);
    candidates.fft_size(a) = round_up_fft_size(bins * axis_counts(a));
  }
  return candidates;
}

Candidates make_grid_candidates(const Problem& problem, double range_factor) {
  const Samples& samples = problem.samples;
  const Index dim = samples.dim();
  const double high = problem.space.high;
  const bool has_band = std::isfinite(high);
  const double cells = count_scattered_resolution_cells(samples);
  Candidates candidates;
  candidates.step.resize(dim);
  candidates.fft_size = GridIndex::Zero(dim);
  Point max_index(dim);
  for (Index a = 0; a < dim; ++a) {
    candidates.step(a) = kGridPhase / samples.half_width(a);
    // Waves of a known wavenumber can be much longer than the array.
    if (has_band) candidates.step(a) = std::min(candidates.step(a), high / 4.0);
    const double step = samples.lattice_step(a);
    max_index(a) = std::ceil(range_factor * cells);
    const double size = step > 0.0 ? 2.0 * kPi / (step * candidates.step(a)) + 1.0 : 0.0;
    if (size > kMaxLatticeBinCount && high * step < kNarrowBandPhase) {
      max_index(a) = kMinCandidateCount1d;
    } else if (step > 0.0) {
      require_scan_size(size, problem);
      candidates.fft_size(a) = round_up_fft_size(size);
      candidates.step(a) = 2.0 * kPi / (step * static_cast<double>(candidates.fft_size(a)));
      max_index(a) = 0.5 * static_cast<double>(candidates.fft_size(a));
    }
    if (!has_band) continue;
    const double min_count =
        dim == 1 && problem.has_free_wavevectors() ? kMinCandidateCount1d : 0.0;
    max_index(a) =
        std::max(std::ceil(high / candidates.step(a)), std::min(max_index(a), min_count));
  }
  double candidate_count = 1.0;
  for (Index a = 0; a < dim; ++a) candidate_count *= 2.0 * max_index(a) + 1.0;
  require_scan_size(candidate_count, problem);
  const double bins = choose_oversampling(candidate_count, dim);
  // Coarse bins would alias power from outside the band into it.
  const double min_fft_size =
      has_band ? std::min(4.0 * cells, std::pow(kCheapFftSize, 1.0 / static_cast<double>(dim)))
               : 0.0;
  for (Index a = 0; a < dim; ++a) {
    if (candidates.fft_size(a) == 0) {
      candidates.fft_size(a) = round_up_fft_size(std::max(min_fft_size, 2.0 * bins * max_index(a)));
    }
  }
  candidates.first.resize(dim);
  candidates.count.resize(dim);
  for (Index a = 0; a < dim; ++a) {
    const auto last = static_cast<Index>(max_index(a));
    // For real data, k and −k are the same wave.
    candidates.first(a) = a == 0 && samples.is_real() ? 0 : -last;
    candidates.count(a) = last - candidates.first(a) + 1;
  }
  candidates.fft_step = candidates.step;
  return candidates;
}

}  // namespace

GridIndex Candidates::position(Index i) const {
  GridIndex result(count.size());
  for (Index a = count.size() - 1; a > 0; --a) {
    result(a) = i % count(a);
    i /= count(a);
  }
  result(0) = i;
  return result;
}

Index Candidates::index(const GridIndex& position) const {
  Index i = 0;
  for (Index a = 0; a < count.size(); ++a) i = i * count(a) + position(a);
  return i;
}

Point Candidates::at(Index i) const {
  SPANFIT_ASSERT(i >= 0 && i < size());
  Point point(step.size());
  if (!is_grid()) {
    std::copy_n(&list(0, i), list.rows(), point.data());
    return point;
  }
  const GridIndex indices = position(i);
  for (Index a = 0; a < point.size(); ++a)
    point(a) = static_cast<double>(indices(a) + first(a)) * step(a);
  return point;
}

Candidates make_candidates(const Problem& problem, double range_factor) {
  return problem.space.is_sphere ? make_sphere_candidates(problem)
                                 : make_grid_candidates(problem, range_factor);
}

double find_extended_range_factor(const Problem& problem) {
  const Samples& samples = problem.samples;
  const auto scattered = static_cast<double>(count_scattered_axes(samples));
  if (std::isfinite(problem.space.high) || scattered == 0.0) return 1.0;
  const auto candidates = static_cast<double>(make_grid_candidates(problem, 1.0).size());
  const double max_factor = std::pow(kCheapFftSize / candidates, 1.0 / scattered);
  const double range_factor = std::min(max_factor, samples.dim() == 1 ? 8.0 : 3.0);
  return range_factor >= 1.2 ? range_factor : 1.0;
}

Matrix make_sphere_points(double radius, const Point& step) {
  // Each axis covers the cap where it is the steepest, as a graph over a grid of the other axes.
  const Index dim = step.size();
  std::vector<double> coordinates;
  for (Index axis = 0; axis < dim; ++axis) {
    Candidates plane;
    plane.step = step;
    plane.first.resize(dim);
    plane.count.resize(dim);
    for (Index a = 0; a < dim; ++a) {
      plane.first(a) = a == axis ? 0 : -static_cast<Index>(radius / step(a));
      plane.count(a) = 1 - 2 * plane.first(a);
    }
    for (Index i = 0; i < plane.size(); ++i) {
      Point point = plane.at(i);
      if (point.norm() >= radius) continue;
      point(axis) = std::sqrt(square(radius) - point.squaredNorm());
      double max_slope = 0.0;
      for (Index a = 0; a < dim; ++a) max_slope = std::max(max_slope, std::abs(point(a)) * step(a));
      if (point(axis) * step(axis) + 0.5 * square(step(axis)) < max_slope) continue;
      coordinates.insert(coordinates.end(), point.begin(), point.end());
    }
  }
  const Index half_count = std::ssize(coordinates) / dim;
  Matrix points(dim, 2 * half_count);
  for (Index i = 0; i < half_count; ++i) {
    for (Index a = 0; a < dim; ++a) {
      points(a, i) = coordinates[i * dim + a];
      points(a, 2 * half_count - 1 - i) = -points(a, i);
    }
  }
  return points;
}

}  // namespace spanfit::internal
