#include <type_traits>

#include "waves/cuda/kernels.h"

namespace spanfit::internal::cuda {
namespace {

constexpr int kAnyDim = kFormTerms - 1;
constexpr int kThreadRows = kStripRows / kLanes;
constexpr int kResidualThreads = kMaxRows / kThreadRows;

__device__ double2 read(const Pair* pair) { return __ldg(reinterpret_cast<const double2*>(pair)); }

__device__ PackedWave read(const PackedWave* wave) {
  const int4 fields = __ldg(reinterpret_cast<const int4*>(wave));
  return {fields.x, fields.y, fields.z, fields.w};
}

/// A thread's neighbouring rows. A column of them is one double2.
template <int Dim>
struct Points {
  double2 u[Dim];
  double2 root;
  int dim;

  __device__ Points(const Sweep& sweep, long long row) : dim(Dim == kAnyDim ? sweep.dim : Dim) {
    const auto column = [&](int a) {
      return __ldg(reinterpret_cast<const double2*>(sweep.points + a * sweep.rows + row));
    };
#pragma unroll
    for (int a = 0; a < Dim; ++a) u[a] = a < dim ? column(a) : double2{};
    root = column(dim);
  }

  /// The form's real part, and its imaginary part only if `Damped`.
  template <bool Damped>
  __device__ void evaluate(const PackedForm* form, double2& real, double2& imag) const {
    const double2 constant = read(form->terms);
    real = {constant.x, constant.x};
    imag = {constant.y, constant.y};
#pragma unroll
    for (int a = 0; a < Dim; ++a) {
      if (a >= dim) break;
      const double2 factor = read(form->terms + 1 + a);
      real = {fma(factor.x, u[a].x, real.x), fma(factor.x, u[a].y, real.y)};
      if (Damped) imag = {fma(factor.y, u[a].x, imag.x), fma(factor.y, u[a].y, imag.y)};
    }
  }
};

/// root · exp(−decay), with the same cut-off as on the CPU. A row of zero weight never overflows.
__device__ double compute_magnitude(double root, double decay) {
  constexpr double kMaxDecay = 300.0;
  return root == 0.0 || decay > kMaxDecay ? 0.0 : root * exp(-decay);
}

/// A complex function at a thread's rows.
struct Values {
  double2 real;
  double2 imag;
};

template <bool Damped, int Dim>
__device__ Values make_wave(const Points<Dim>& points, const PackedForm* form,
                            bool is_self_conjugate) {
  double2 half_turns;
  double2 decay;
  points.template evaluate<Damped>(form, half_turns, decay);
  double2 scale = points.root;
  if (Damped) scale = {compute_magnitude(scale.x, decay.x), compute_magnitude(scale.y, decay.y)};
  Values unit;
  sincospi(half_turns.x, &unit.imag.x, &unit.real.x);
  sincospi(half_turns.y, &unit.imag.y, &unit.real.y);
  return {{scale.x * unit.real.x, scale.y * unit.real.y},
          is_self_conjugate ? double2{} : double2{scale.x * unit.imag.x, scale.y * unit.imag.y}};
}

template <bool Damped, int Dim>
__device__ Values make_derivative(const Points<Dim>& points, const PackedForm* form,
                                  const Values& wave) {
  double2 phase;
  double2 decay;
  points.template evaluate<Damped>(form, phase, decay);
  Values derivative{{-phase.x * wave.imag.x, -phase.y * wave.imag.y},
                    {phase.x * wave.real.x, phase.y * wave.real.y}};
  if (Damped) {
    derivative.real = {derivative.real.x - decay.x * wave.real.x,
                       derivative.real.y - decay.y * wave.real.y};
    derivative.imag = {derivative.imag.x - decay.x * wave.imag.x,
                       derivative.imag.y - decay.y * wave.imag.y};
  }
  return derivative;
}

/// Adds wave `j`, times its factors, to the residuals of the targets from `first` on.
template <int Count>
__device__ void add_wave(const Sweep& sweep, int j, const Values& wave, int first,
                         double2 (&residual)[Count]) {
#pragma unroll
  for (int t = 0; t < Count; ++t) {
    if (first + t >= sweep.n_targets) break;
    const double2 factor = read(sweep.factors + 1LL * j * sweep.n_targets + first + t);
    residual[t].x = fma(factor.x, wave.real.x, fma(factor.y, wave.imag.x, residual[t].x));
    residual[t].y = fma(factor.x, wave.real.y, fma(factor.y, wave.imag.y, residual[t].y));
  }
}

__device__ double2 read_target(const Sweep& sweep, int target, long long row) {
  return __ldg(reinterpret_cast<const double2*>(sweep.targets + target * sweep.rows + row));
}

__device__ void write(double* first, double2 rows) { *reinterpret_cast<double2*>(first) = rows; }

template <int Dim>
__global__ void residual_kernel(Sweep sweep, double* out) {
  const long long row = kThreadRows * (1LL * blockIdx.x * blockDim.x + threadIdx.x);
  const int first = kGroup * blockIdx.y;
  const Points<Dim> points(sweep, row);
  double2 residual[kGroup];
#pragma unroll
  for (int t = 0; t < kGroup; ++t) {
    residual[t] = first + t < sweep.n_targets ? read_target(sweep, first + t, row) : double2{};
  }
  for (int j = 0; j < sweep.n_waves; ++j) {
    const PackedWave wave = read(sweep.waves + j);
    const PackedForm* form = sweep.forms + wave.column / 2;
    add_wave(sweep, j,
             wave.is_damped ? make_wave<true>(points, form, wave.is_self_conjugate)
                            : make_wave<false>(points, form, wave.is_self_conjugate),
             first, residual);
  }
#pragma unroll
  for (int t = 0; t < kGroup; ++t) {
    if (first + t < sweep.n_targets) write(out + (first + t) * sweep.rows + row, residual[t]);
  }
}

/// One warp's part in filling a tile: a strip of its rows, and every `step`-th wave from `first`
/// on. Shared memory holds the side columns, then the panels, then the warps' partial residuals.
template <int Dim>
struct Strip {
  const Sweep& sweep;
  Points<Dim> points;
  long long row;
  double* tile;  ///< At this thread's rows.
  int stride;
  int first;
  int step;
  double2 residual[kFusedTargets] = {};

  template <bool Damped>
  __device__ void fill_wave(int j, const PackedWave& wave, const Panel& panel, double* columns) {
    const auto store = [&](int column, const Values& values) {
      column -= panel.first_column;
      if (column < 0 || column >= panel.columns) return;
      write(columns + column * stride, values.real);
      write(columns + (column + 1) * stride, values.imag);
    };
    const PackedForm* form = sweep.forms + wave.column / 2;
    const Values values = make_wave<Damped>(points, form, wave.is_self_conjugate);
    store(wave.column, values);
    if (sweep.factors) add_wave(sweep, j, values, 0, residual);
#pragma unroll 1
    for (int l = 1; l <= wave.derivatives; ++l) {
      store(wave.column + 2 * l, make_derivative<Damped>(points, form + l, values));
    }
  }

  __device__ void fill_panel(const Panel& panel, double* columns) {
#pragma unroll 1
    for (int j = panel.first_wave + first; j < panel.last_wave; j += step) {
      const PackedWave wave = read(sweep.waves + j);
      if (wave.is_damped) {
        fill_wave<true>(j, wave, panel, columns);
      } else {
        fill_wave<false>(j, wave, panel, columns);
      }
    }
    const int shift = panel.first_column - sweep.wave_columns + kGroup;
    const int last = min(shift + panel.columns, sweep.n_targets);
#pragma unroll 1
    for (int t = max(shift, kGroup) + first; t < last; t += step) {
      write(columns + (t - shift) * stride, read_target(sweep, t, row));
    }
  }

  __device__ void fill(const Job& job) {
    double* columns = tile + kGroup * stride;
    if (sweep.factors && first == 0) {
#pragma unroll
      for (int t = 0; t < kFusedTargets; ++t) {
        if (t < sweep.n_targets) residual[t] = read_target(sweep, t, row);
      }
    }
#pragma unroll 1
    for (const Panel& panel : job.panels) {
      if (panel.columns == 0) break;
      fill_panel(panel, columns);
      columns += panel.columns * stride;
    }
    if (sweep.factors) {
      reduce_residual(columns);
    } else {
#pragma unroll 1
      for (int t = first; t < min(kGroup, sweep.n_targets); t += step) {
        write(tile + t * stride, read_target(sweep, t, row));
      }
    }
  }

  __device__ void reduce_residual(double* parts) const {
#pragma unroll
    for (int t = 0; t < kFusedTargets; ++t) write(parts + (t * step + first) * stride, residual[t]);
    __syncthreads();
    for (int t = first; t < sweep.n_targets; t += step) {
      double2 sum{};
      for (int part = 0; part < step; ++part) {
        const double2 rows = *reinterpret_cast<double2*>(parts + (t * step + part) * stride);
        sum = {sum.x + rows.x, sum.y + rows.y};
      }
      write(tile + t * stride, sum);
    }
  }
};

/// Adds the products of two groups of columns with a third, over four rows. Lane 4g + k supplies
/// row k of column g of each group, and holds the sums of column g with columns 2k and 2k + 1.
__device__ void multiply(double (&sums)[4], double upper, double lower, double right) {
  asm volatile(
      "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
      "{%0,%1,%2,%3};"
      : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
      : "d"(upper), "d"(lower), "d"(right));
}

/// A square of the Gram matrix, spread over the registers of a warp.
struct Square {
  static constexpr int kDepth = 4;
  double sums[2][4][4] = {};
  double side_energy = 0.0;

  /// Adds every `slices`-th set of kDepth rows.
  __device__ void add(const double* tile, int rows, int left, int right, int slice, int slices) {
    const int lane = threadIdx.x % kLanes;
    const int stride = rows + kBankPadding;
    const int group = kGroup * stride;
    const double* side = tile + lane / kDepth * stride + lane % kDepth;
    const double* a = side + group + left * stride;
    const double* b = side + group + right * stride;
    if (left == right) {
#pragma unroll 2
      for (int i = kDepth * slice; i < rows; i += kDepth * slices) {
        const double u[4] = {a[i], a[i + group], a[i + 2 * group], a[i + 3 * group]};
        const double y = side[i];
        for (int c = 0; c < 4; ++c) multiply(sums[0][c], u[0], u[1], u[c]);
        for (int c = 2; c < 4; ++c) multiply(sums[1][c], u[2], u[3], u[c]);
        for (int c = 0; c < 2; ++c) multiply(sums[1][c], u[2 * c], u[2 * c + 1], y);
        side_energy = fma(y, y, side_energy);
      }
      return;
    }
#pragma unroll 2
    for (int i = kDepth * slice; i < rows; i += kDepth * slices) {
      const double u[4] = {a[i], a[i + group], a[i + 2 * group], a[i + 3 * group]};
      for (int c = 0; c < 4; ++c) {
        const double v = b[i + c * group];
        for (int r = 0; r < 2; ++r) multiply(sums[r][c], u[2 * r], u[2 * r + 1], v);
      }
    }
  }

  __device__ void store(double* out) const {
    const int lane = threadIdx.x % kLanes;
    for (int r = 0; r < 4; ++r) {
      for (int c = 0; c < 4; ++c) {
        const double* pair = sums[r / 2][c] + 2 * (r % 2);
        write(out + (r * kGroup + lane / kDepth) * kSquare + c * kGroup + 2 * (lane % kDepth),
              {pair[0], pair[1]});
      }
    }
    out[kSquare * kSquare + lane] = side_energy;
  }
};

/// Prefetches a tile's samples, which load while the previous tile is multiplied.
__device__ void prefetch(const Sweep& sweep, long long begin, int rows) {
  constexpr int kDoublesPerLine = 8;
  const int column = threadIdx.x / kLanes;
  const int row = threadIdx.x % kLanes * kDoublesPerLine;
  if (begin >= sweep.rows || row >= rows) return;
  for (int c = column; c <= sweep.dim + min(sweep.n_targets, kGroup); c += blockDim.x / kLanes) {
    const double* first = c <= sweep.dim ? sweep.points + c * sweep.rows
                                         : sweep.targets + (c - sweep.dim - 1) * sweep.rows;
    asm volatile("prefetch.global.L2 [%0];" ::"l"(first + begin + row));
  }
}

template <int Dim>
__global__ void __launch_bounds__(kMaxWarps* kLanes, 1)
    gram_kernel(const __grid_constant__ Sweep sweep, const Job* jobs, double* partial) {
  extern __shared__ __align__(16) double tile[];
  __shared__ Job job;
  if (threadIdx.x == 0) job = jobs[blockIdx.x];
  __syncthreads();
  const int warps = blockDim.x / kLanes;
  const int warp = threadIdx.x / kLanes;
  const int rows = job.rows;
  const int stride = rows + kBankPadding;
  const int width = kGroup + job.panels[0].columns + job.panels[1].columns;
  for (int i = threadIdx.x; i < width * stride; i += blockDim.x) tile[i] = 0.0;
  const int strips = rows / kStripRows;
  const int row = warp % strips * kStripRows + threadIdx.x % kLanes * kThreadRows;
  const int slices = warps / job.squares;
  const int slice = warp / job.squares;
  const int square_index = warp % job.squares;
  Square square;
  for (long long begin = 1LL * blockIdx.y * rows; begin < sweep.rows; begin += gridDim.y * rows) {
    Strip<Dim> strip{sweep,  {sweep, begin + row}, begin + row,   tile + row,
                     stride, warp / strips,        warps / strips};
    prefetch(sweep, begin + gridDim.y * rows, rows);
    __syncthreads();
    strip.fill(job);
    __syncthreads();
    if (slice < slices)
      square.add(tile, rows, job.left[square_index], job.right[square_index], slice, slices);
  }
  square.store(partial +
               ((1LL * blockIdx.x * gridDim.y + blockIdx.y) * warps + warp) * kSquareSums);
}

/// Sums one row of one square of one job, in a fixed order so that results are deterministic.
__global__ void sum_kernel(const Job* jobs, Grid grid, const double* partial, double* sums) {
  __shared__ double parts[kLanes][kLanes];
  const int squares = jobs[blockIdx.x].squares;
  if (blockIdx.y >= squares) return;
  const int slices = grid.warps / squares;
  const int entry = blockIdx.z * kSquare + threadIdx.x;
  double sum = 0.0;
#pragma unroll 4
  for (int i = threadIdx.y; i < grid.blocks_per_job * slices; i += kLanes) {
    const long long block = 1LL * blockIdx.x * grid.blocks_per_job + i / slices;
    sum += partial[(block * grid.warps + i % slices * squares + blockIdx.y) * kSquareSums + entry];
  }
  parts[threadIdx.y][threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.y > 0) return;
  for (int i = 1; i < kLanes; ++i) sum += parts[i][threadIdx.x];
  sums[(1LL * blockIdx.x * grid.warps + blockIdx.y) * kSquareSums + entry] = sum;
}

/// Calls `use` with the template argument for `dim` coordinates.
template <class Use>
void dispatch_by_dim(int dim, Use use) {
  if (dim == 1) return use(std::integral_constant<int, 1>());
  if (dim == 2) return use(std::integral_constant<int, 2>());
  if (dim == 3) return use(std::integral_constant<int, 3>());
  use(std::integral_constant<int, kAnyDim>());
}

}  // namespace

void launch_residual(const Sweep& sweep, double* residual) {
  const dim3 blocks(sweep.rows / kMaxRows, (sweep.n_targets + kGroup - 1) / kGroup);
  dispatch_by_dim(sweep.dim, [&](auto dim) {
    residual_kernel<decltype(dim)::value><<<blocks, kResidualThreads>>>(sweep, residual);
  });
}

void launch_gram(const Sweep& sweep, const Job* jobs, const Grid& grid, double* partial,
                 double* sums) {
  dispatch_by_dim(sweep.dim, [&](auto dim) {
    const auto kernel = gram_kernel<decltype(dim)::value>;
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, grid.shared_bytes);
    kernel<<<dim3(grid.jobs, grid.blocks_per_job), grid.warps * kLanes, grid.shared_bytes>>>(
        sweep, jobs, partial);
  });
  sum_kernel<<<dim3(grid.jobs, grid.warps, kSquare + 1), dim3(kLanes, kLanes)>>>(jobs, grid,
                                                                                 partial, sums);
}

}  // namespace spanfit::internal::cuda
