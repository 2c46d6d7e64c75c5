// The sweep: one pass over the rows that fills tiles with the waves, their derivatives and the
// data, for the core to reduce.
//
// Complex data have one complex basis function for each wave. Real data have two real ones, its
// real and imaginary parts, and then the intercept. Either way a wave fills two tile columns.
#pragma once

#include <span>

#include "core/varpro/projection.h"
#include "waves/data/problem.h"
#include "waves/objective/wave_kernels.h"

namespace spanfit::internal {

/// The rows of one column group. The block refers to `samples` and `device_samples`, and copies the
/// other arguments. With `device_samples`, a copy of `samples`, Gram systems are formed on the GPU.
Block sweep(const Samples& samples, const ColumnGroup& group, const Field& field,
            std::span<const Tangent> tangents = {}, double ridge = 0.0,
            cuda::DeviceSamples* device_samples = nullptr);

/// Copies the samples to the GPU.
std::shared_ptr<cuda::DeviceSamples> copy_to_device(const Samples& samples);

/// Projects a block in real or complex arithmetic, as the samples need.
Projection<Complex> project_group(const Samples& samples, const Block& block,
                                  const ComplexMatrix& guess, double negligible = 0.0,
                                  bool ill_conditioned = false);

using ResidualReader = std::function<void(int, Index, const Tile&, Tile&, Index)>;

/// Calls `use(worker, begin, points, tile, first)` for each tile. The tile's columns from `first`
/// on hold the group's weighted residual, times any remainder's covariance to the power
/// −`whitening`.
void sweep_residual(const Samples& samples, const ColumnGroup& group, const Field& field,
                    int workers, const ResidualReader& use, double whitening = 1.0);

/// The same residual, stored: (rows, real columns).
Matrix compute_residual(const Samples& samples, const ColumnGroup& group, const Field& field,
                        double whitening = 1.0);

/// Centred coordinates and the square root of the weight, for the rows [begin, begin + rows).
Tile load_points(const Samples& samples, Index begin, Index rows);

/// The affine form of scale · vector·(u − anchor), as the kernels take it.
using Form = std::array<Complex, kMaxDim + 1>;
Form make_form(const ComplexPoint& vector, const Point& anchor, double scale);

/// Writes the real and imaginary part of exp(i form) for each form, from column `first` of `tile`.
void fill_wave_columns(const Tile& points, std::span<const Form> forms, Tile& tile,
                       Index first = 0);

/// The coefficients of a group's basis functions, from the field's amplitudes, and back.
ComplexMatrix pack_coefficients(const Samples& samples, const ColumnGroup& group,
                                const Field& field);
void set_amplitudes(const Samples& samples, const ColumnGroup& group, const ComplexMatrix& coef,
                    Field& field);

/// Joins pairs of real columns into complex ones, unless the data are real.
ComplexMatrix join_complex_columns(const Matrix& parts, bool is_real);

/// Derivative terms for the basis functions, from those for whole waves and tangents.
std::vector<DerivativeTerm> expand_derivative_terms(bool is_real,
                                                    std::span<const DerivativeTerm> wave_terms);

}  // namespace spanfit::internal
