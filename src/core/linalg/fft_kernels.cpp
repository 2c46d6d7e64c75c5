#include "core/linalg/fft_kernels.h"

#include <hwy/aligned_allocator.h>

#include <array>
#include <numbers>

#include "core/runtime/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/linalg/fft_kernels.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

#include "core/linalg/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace spanfit::internal::HWY_NAMESPACE {
using Tag = hn::CappedTag<float, 16>;
using Floats = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr auto kLanes = static_cast<Index>(hn::MaxLanes(kTag));
/// The floats of one cell of each line in a batch: the real parts, then the imaginary ones.
constexpr Index kRow = 2 * kLanes;

struct Row {
  Floats re;
  Floats im;
};

HWY_INLINE Row load_row(const float* at) {
  return {hn::Load(kTag, at), hn::Load(kTag, at + kLanes)};
}
HWY_INLINE void store(const Row& a, float* at) {
  hn::Store(a.re, kTag, at);
  hn::Store(a.im, kTag, at + kLanes);
}
HWY_INLINE Row broadcast(FftCell a) { return {hn::Set(kTag, a.real()), hn::Set(kTag, a.imag())}; }
HWY_INLINE Row operator+(const Row& a, const Row& b) { return {a.re + b.re, a.im + b.im}; }
HWY_INLINE Row operator-(const Row& a, const Row& b) { return {a.re - b.re, a.im - b.im}; }
HWY_INLINE Row operator*(float a, const Row& b) {
  return {hn::Set(kTag, a) * b.re, hn::Set(kTag, a) * b.im};
}
HWY_INLINE Row operator*(const Row& a, const Row& b) {
  return {hn::NegMulAdd(a.im, b.im, a.re * b.re), hn::MulAdd(a.re, b.im, a.im * b.re)};
}
HWY_INLINE Row divide_by_i(const Row& a) { return {a.im, hn::Neg(a.re)}; }

/// The transform of 2, 3, 4 or 5 cells.
template <std::size_t Radix>
HWY_INLINE std::array<Row, Radix> butterfly(const std::array<Row, Radix>& a) {
  if constexpr (Radix == 2) {
    return {a[0] + a[1], a[0] - a[1]};
  } else if constexpr (Radix == 3) {
    const Row even = a[0] - 0.5F * (a[1] + a[2]);
    const Row odd = divide_by_i(0.5F * std::numbers::sqrt3_v<float> * (a[1] - a[2]));
    return {a[0] + (a[1] + a[2]), even + odd, even - odd};
  } else if constexpr (Radix == 4) {
    const Row odd = divide_by_i(a[1] - a[3]);
    return {(a[0] + a[2]) + (a[1] + a[3]), (a[0] - a[2]) + odd, (a[0] + a[2]) - (a[1] + a[3]),
            (a[0] - a[2]) - odd};
  } else {
    constexpr float kCos72 = 0.309016994F;
    constexpr float kSin72 = 0.951056516F;
    constexpr float kCos144 = -0.809016994F;
    constexpr float kSin144 = 0.587785252F;
    const Row even1 = a[0] + kCos72 * (a[1] + a[4]) + kCos144 * (a[2] + a[3]);
    const Row even2 = a[0] + kCos144 * (a[1] + a[4]) + kCos72 * (a[2] + a[3]);
    const Row odd1 = divide_by_i(kSin72 * (a[1] - a[4]) + kSin144 * (a[2] - a[3]));
    const Row odd2 = divide_by_i(kSin144 * (a[1] - a[4]) - kSin72 * (a[2] - a[3]));
    return {a[0] + (a[1] + a[4]) + (a[2] + a[3]), even1 + odd1, even2 + odd2, even2 - odd2,
            even1 - odd1};
  }
}

/// Successive powers of a root of unity. In double precision the drift is negligible.
class TwiddleSequence {
 public:
  TwiddleSequence(Index turns, Index parts)
      : step_(std::polar(1.0, -2.0 * std::numbers::pi * static_cast<double>(turns) /
                                  static_cast<double>(parts))) {}
  FftCell next() {
    const FftCell power(current_);
    current_ = {current_.real() * step_.real() - current_.imag() * step_.imag(),
                current_.real() * step_.imag() + current_.imag() * step_.real()};
    return power;
  }

 private:
  Complex step_;
  Complex current_ = 1.0;
};

/// Cell j of line l is at cells[j * step + l * pitch].
struct Lines {
  FftCell* cells;
  Index step;
  Index pitch;
};

/// Transforms lines of one length, a vector's worth at a time, by Stockham's self-sorting passes.
class BatchTransform {
 public:
  /// With `twiddle_period`, cell k of line l is then multiplied by exp(−2πi kl / twiddle_period).
  explicit BatchTransform(Index length, Index twiddle_period = 0)
      : length_(length),
        twiddle_period_(twiddle_period),
        roots_(length),
        memory_(hwy::AllocateAligned<float>((twiddle_period > 0 ? 3 : 2) * length * kRow)) {
    if (!memory_) throw std::bad_alloc();
    rows_ = memory_.get();
    scratch_ = rows_ + length * kRow;
    twiddles_ = scratch_ + length * kRow;
    TwiddleSequence twiddles(1, length);
    for (FftCell& root : roots_) root = twiddles.next();
    for (Index l = 0; l < kLanes && twiddle_period > 0; ++l) {
      twiddles = TwiddleSequence(l, twiddle_period);
      for (Index k = 0; k < length; ++k) store_cell(twiddles.next(), twiddles_ + k * kRow + l);
    }
  }

  void run(const Lines& from, const Lines& to, Index count) {
    for (Index first = 0; first < count; first += kLanes) {
      check_cancellation();
      const Index lanes = std::min(kLanes, count - first);
      gather({from.cells + first * from.pitch, from.step, from.pitch}, lanes);
      Index done = 1;
      run_passes<4>(done);
      run_passes<2>(done);
      run_passes<3>(done);
      run_passes<5>(done);
      if (twiddle_period_ > 0) apply_twiddles(first);
      scatter({to.cells + first * to.pitch, to.step, to.pitch}, lanes);
    }
  }

 private:
  /// The prefetch distance in steps. The hardware prefetcher misses long strides.
  static constexpr Index kPrefetchDistance = 16;

  static void store_cell(FftCell cell, float* at) {
    at[0] = cell.real();
    at[kLanes] = cell.imag();
  }

  void prefetch(const Lines& lines, Index j) const {
    if (j + kPrefetchDistance >= length_) return;
    const FftCell* upcoming = lines.cells + (j + kPrefetchDistance) * lines.step;
    for (const Index lane : {Index{0}, kLanes / 2, kLanes - 1}) __builtin_prefetch(upcoming + lane);
  }

  /// Whether each line is contiguous, so that square blocks of floats can be transposed.
  bool can_transpose_blocks(const Lines& lines) const {
    return lines.step == 1 && 2 * length_ >= kLanes;
  }

  void gather(const Lines& from, Index lanes) {
    for (Index next = 0; can_transpose_blocks(from) && next < 2 * length_; next += kLanes) {
      const Index at = std::min(next, 2 * length_ - kLanes);
      Square<Tag> square;
#pragma GCC unroll 16
      for (Index l = 0; l < kLanes; ++l) {
        const FftCell* line = from.cells + std::min(l, lanes - 1) * from.pitch;
        square[l] = hn::LoadU(kTag, reinterpret_cast<const float*>(line) + at);
      }
      square = transpose_square(kTag, square);
#pragma GCC unroll 16
      for (Index l = 0; l < kLanes; ++l) hn::Store(square[l], kTag, rows_ + (at + l) * kLanes);
    }
    if (can_transpose_blocks(from)) return;
    if (lanes < kLanes) std::fill_n(rows_, length_ * kRow, 0.0F);
    for (Index j = 0; j < length_; ++j) {
      const FftCell* cells = from.cells + j * from.step;
      if (from.pitch == 1 && lanes == kLanes) {
        prefetch(from, j);
        Row row;
        hn::LoadInterleaved2(kTag, reinterpret_cast<const float*>(cells), row.re, row.im);
        store(row, rows_ + j * kRow);
        continue;
      }
      for (Index l = 0; l < lanes; ++l) store_cell(cells[l * from.pitch], rows_ + j * kRow + l);
    }
  }

  void scatter(const Lines& to, Index lanes) const {
    for (Index next = 0; can_transpose_blocks(to) && next < 2 * length_; next += kLanes) {
      const Index at = std::min(next, 2 * length_ - kLanes);
      Square<Tag> square;
#pragma GCC unroll 16
      for (Index l = 0; l < kLanes; ++l) square[l] = hn::Load(kTag, rows_ + (at + l) * kLanes);
      square = transpose_square(kTag, square);
#pragma GCC unroll 16
      for (Index l = 0; l < kLanes; ++l) {
        if (l < lanes)
          hn::StoreU(square[l], kTag, reinterpret_cast<float*>(to.cells + l * to.pitch) + at);
      }
    }
    if (can_transpose_blocks(to)) return;
    for (Index j = 0; j < length_; ++j) {
      FftCell* cells = to.cells + j * to.step;
      const float* row = rows_ + j * kRow;
      if (to.pitch == 1 && lanes == kLanes) {
        prefetch(to, j);
        hn::StoreInterleaved2(load_row(row).re, load_row(row).im, kTag,
                              reinterpret_cast<float*>(cells));
        continue;
      }
      for (Index l = 0; l < lanes; ++l) cells[l * to.pitch] = {row[l], row[l + kLanes]};
    }
  }

  /// Runs one pass for each remaining factor `Radix` of the length. `done` is the product of the
  /// radices so far.
  template <Index Radix>
  void run_passes(Index& done) {
    for (; length_ / done % Radix == 0; done *= Radix) {
      const Index stride = length_ / Radix;
      const float* HWY_RESTRICT from = rows_;
      float* HWY_RESTRICT to = scratch_;
      for (Index p = 0; p < stride; p += done) {
        std::array<Row, Radix> roots;
        for (Index k = 0; k < Radix; ++k) roots[k] = broadcast(roots_[p * k]);
        for (Index q = 0; q < done; ++q) {
          std::array<Row, Radix> a;
          for (Index k = 0; k < Radix; ++k) a[k] = load_row(from + (p + q + k * stride) * kRow);
          a = butterfly(a);
          for (Index k = 0; k < Radix; ++k) {
            store(k == 0 ? a[k] : a[k] * roots[k], to + (Radix * p + q + k * done) * kRow);
          }
        }
      }
      std::swap(rows_, scratch_);
    }
  }

  void apply_twiddles(Index first_line) {
    TwiddleSequence twiddles(first_line, twiddle_period_);
    for (Index k = 0; k < length_; ++k) {
      float* row = rows_ + k * kRow;
      store(load_row(row) * (load_row(twiddles_ + k * kRow) * broadcast(twiddles.next())), row);
    }
  }

  Index length_;
  Index twiddle_period_;
  std::vector<FftCell> roots_;
  hwy::AlignedFreeUniquePtr<float[]> memory_;
  float* rows_ = nullptr;
  float* scratch_ = nullptr;
  float* twiddles_ = nullptr;
};

/// The four-step FFT: reshapes each line to a nearly square matrix, whose lines fill the vectors.
void transform_four_step(FftCell* grid, Index outer, Index length, Index inner, FftCells& scratch) {
  auto row_count = static_cast<Index>(std::sqrt(static_cast<double>(length)));
  while (length % row_count != 0) --row_count;
  const Index across = length / row_count;
  BatchTransform columns(row_count, length);
  BatchTransform rows(across);
  scratch.resize(length);
  for (Index l = 0; l < outer * inner; ++l) {
    FftCell* line = grid + l / inner * length * inner + l % inner;
    const Lines in_place{line, across * inner, inner};
    columns.run(in_place, in_place, across);
    rows.run({line, inner, across * inner}, {scratch.data(), row_count, 1}, row_count);
    if (inner == 1) std::copy_n(scratch.data(), length, line);
    for (Index k = 0; k < length && inner > 1; ++k) line[k * inner] = scratch[k];
  }
}

/// Calls `use(first, count)` for each run of neighbouring cells of a row-major grid that lie within
/// the `ranges(axis)` of every axis.
template <class Ranges, class Use>
void for_each_run(std::span<const FftAxis> axes, Index offset, const Ranges& ranges,
                  const Use& use) {
  if (axes.empty()) return use(offset, 1);
  for (const auto& [begin, end] : ranges(axes[0])) {
    if (axes.size() == 1 && begin < end) use(offset * axes[0].size + begin, end - begin);
    for (Index i = begin; axes.size() > 1 && i < end; ++i) {
      for_each_run(axes.subspan(1), offset * axes[0].size + i, ranges, use);
    }
  }
}

void transform_grids(FftCell* grid, Index count, std::span<const FftAxis> axes, FftCells& scratch) {
  constexpr Index kMaxBatchLength = 1 << 12;  // Beyond this a batch falls out of the cache.
  constexpr Index kMinFourStepLength = 64;    // Below this, four steps fill no vectors either.
  using Range = std::pair<Index, Index>;
  const auto get_nonzero_ranges = [](const FftAxis& axis) {
    return std::array{
        Range{0, std::min(axis.size, (axis.nonzero_count + kLanes - 1) / kLanes * kLanes)}};
  };
  const auto get_output_ranges = [](const FftAxis& axis) {
    const Index end =
        2 * axis.max_output_index + kLanes < axis.size ? axis.max_output_index + 1 : axis.size;
    return std::array{Range{0, end},
                      Range{std::max(end, axis.size - axis.max_output_index), axis.size}};
  };
  std::vector<FftAxis> done{{count, count, count}};
  Index outer = count;
  Index inner = 1;
  for (const FftAxis& axis : axes) inner *= axis.size;
  for (const FftAxis& axis : axes) {
    const Index length = axis.size;
    inner /= length;
    const Index parallel_line_count = inner > 1 ? inner : outer;
    // Along a strided axis the four-step FFT reads one cell per cache line, so its threshold is
    // higher.
    if (length > kMaxBatchLength * (inner > 1 ? 4 : 1) ||
        (length >= kMinFourStepLength && 4 * parallel_line_count <= kLanes)) {
      transform_four_step(grid, outer, length, inner, scratch);
    } else {
      BatchTransform batch(length);
      for_each_run(done, 0, get_output_ranges, [&](Index first, Index run) {
        FftCell* cells = grid + first * length * inner;
        if (inner == 1) return batch.run({cells, 1, length}, {cells, 1, length}, run);
        for (Index o = 0; o < run; ++o) {
          for_each_run(axes.subspan(done.size()), 0, get_nonzero_ranges,
                       [&](Index across, Index lines) {
                         const Lines strided_lines{cells + o * length * inner + across, inner, 1};
                         batch.run(strided_lines, strided_lines, lines);
                       });
        }
      });
    }
    done.push_back(axis);
    outer *= length;
  }
}

}  // namespace spanfit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spanfit::internal {

HWY_EXPORT(transform_grids);

void transform_grids(FftCell* grid, Index count, std::span<const FftAxis> axes, FftCells& scratch) {
  HWY_DYNAMIC_DISPATCH(transform_grids)(grid, count, axes, scratch);
}

}  // namespace spanfit::internal
#endif
