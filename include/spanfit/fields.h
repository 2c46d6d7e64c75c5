// The named fields of each public struct. The model file, the command's JSON and the Python
// bindings all walk these lists, so a new field needs one line here.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "spanfit/encoder.h"
#include "spanfit/error.h"
#include "spanfit/model_file.h"
#include "spanfit/plane_waves.h"
#include "spanfit/separable.h"
#include "spanfit/wave_terms.h"

#pragma GCC visibility push(default)
namespace spanfit {

/// A tuple of (name, pointer to member) for each struct that has a list.
template <class Struct>
inline constexpr std::nullptr_t kFields = nullptr;

#define SPANFIT_FIELD(Struct, name) std::make_pair(#name, &Struct::name)

template <>
inline constexpr auto kFields<PlaneWaveOptions> = std::tuple{
    SPANFIT_FIELD(PlaneWaveOptions, wavenumber),
    SPANFIT_FIELD(PlaneWaveOptions, frequency),
    SPANFIT_FIELD(PlaneWaveOptions, speed),
    SPANFIT_FIELD(PlaneWaveOptions, n_waves),
    SPANFIT_FIELD(PlaneWaveOptions, max_waves),
    SPANFIT_FIELD(PlaneWaveOptions, evanescent),
    SPANFIT_FIELD(PlaneWaveOptions, diffuse),
    SPANFIT_FIELD(PlaneWaveOptions, band),
    SPANFIT_FIELD(PlaneWaveOptions, space_dim),
    SPANFIT_FIELD(PlaneWaveOptions, ridge),
    SPANFIT_FIELD(PlaneWaveOptions, start),
    SPANFIT_FIELD(PlaneWaveOptions, frozen),
    SPANFIT_FIELD(PlaneWaveOptions, origin),
    SPANFIT_FIELD(PlaneWaveOptions, false_alarm),
    SPANFIT_FIELD(PlaneWaveOptions, model_error),
    SPANFIT_FIELD(PlaneWaveOptions, prune_tolerance),
    SPANFIT_FIELD(PlaneWaveOptions, optimizer),
    SPANFIT_FIELD(PlaneWaveOptions, seed),
    SPANFIT_FIELD(PlaneWaveOptions, device),
    // The number of threads is the only part of an Execution that is data.
    std::make_pair("threads", &PlaneWaveOptions::execution),
};

template <>
inline constexpr auto kFields<Round> = std::tuple{
    SPANFIT_FIELD(Round, n_waves),
    SPANFIT_FIELD(Round, born),
    SPANFIT_FIELD(Round, pruned),
    SPANFIT_FIELD(Round, relative_residual),
};

template <>
inline constexpr auto kFields<PlaneWaveSummary> = std::tuple{
    SPANFIT_FIELD(PlaneWaveSummary, stop_reason),
    SPANFIT_FIELD(PlaneWaveSummary, converged),
    SPANFIT_FIELD(PlaneWaveSummary, n_samples),
    SPANFIT_FIELD(PlaneWaveSummary, n_supported),
    SPANFIT_FIELD(PlaneWaveSummary, born),
    SPANFIT_FIELD(PlaneWaveSummary, pruned),
    SPANFIT_FIELD(PlaneWaveSummary, iterations),
    SPANFIT_FIELD(PlaneWaveSummary, cost),
    SPANFIT_FIELD(PlaneWaveSummary, relative_residual),
    SPANFIT_FIELD(PlaneWaveSummary, explained_variance),
    SPANFIT_FIELD(PlaneWaveSummary, wave_energy),
    SPANFIT_FIELD(PlaneWaveSummary, remainder_energy),
    SPANFIT_FIELD(PlaneWaveSummary, noise_energy),
    SPANFIT_FIELD(PlaneWaveSummary, noise_level),
    SPANFIT_FIELD(PlaneWaveSummary, gram_spectrum),
    SPANFIT_FIELD(PlaneWaveSummary, curvature),
    SPANFIT_FIELD(PlaneWaveSummary, history),
    SPANFIT_FIELD(PlaneWaveSummary, notes),
};

template <>
inline constexpr auto kFields<Remainder> = std::tuple{
    SPANFIT_FIELD(Remainder, wavevectors),
    SPANFIT_FIELD(Remainder, local_coef),
};

template <>
inline constexpr auto kFields<BlockUncertainty> = std::tuple{
    SPANFIT_FIELD(BlockUncertainty, root),
    SPANFIT_FIELD(BlockUncertainty, coupling),
    SPANFIT_FIELD(BlockUncertainty, remainder_level),
    SPANFIT_FIELD(BlockUncertainty, remainder_map),
    SPANFIT_FIELD(BlockUncertainty, remainder_overlap),
};

template <>
inline constexpr auto kFields<Uncertainty> = std::tuple{
    SPANFIT_FIELD(Uncertainty, vectors),    SPANFIT_FIELD(Uncertainty, anchors),
    SPANFIT_FIELD(Uncertainty, amplitudes), SPANFIT_FIELD(Uncertainty, tangents),
    SPANFIT_FIELD(Uncertainty, owners),     SPANFIT_FIELD(Uncertainty, tangent_root),
    SPANFIT_FIELD(Uncertainty, blocks),
};

template <>
inline constexpr auto kFields<PlaneWaveModel> = std::tuple{
    SPANFIT_FIELD(PlaneWaveModel, is_real),
    SPANFIT_FIELD(PlaneWaveModel, evanescent),
    SPANFIT_FIELD(PlaneWaveModel, wavenumber),
    SPANFIT_FIELD(PlaneWaveModel, wavevectors),
    SPANFIT_FIELD(PlaneWaveModel, coef),
    SPANFIT_FIELD(PlaneWaveModel, origin),
    SPANFIT_FIELD(PlaneWaveModel, intercept),
    SPANFIT_FIELD(PlaneWaveModel, wavevector_stderr),
    SPANFIT_FIELD(PlaneWaveModel, amplitude_stderr),
    SPANFIT_FIELD(PlaneWaveModel, phase_stderr),
    SPANFIT_FIELD(PlaneWaveModel, speed),
    SPANFIT_FIELD(PlaneWaveModel, speed_stderr),
    SPANFIT_FIELD(PlaneWaveModel, summary),
    SPANFIT_FIELD(PlaneWaveModel, centre),
    SPANFIT_FIELD(PlaneWaveModel, half_width),
    SPANFIT_FIELD(PlaneWaveModel, local_coef),
    SPANFIT_FIELD(PlaneWaveModel, remainder),
    SPANFIT_FIELD(PlaneWaveModel, wavevector_root),
    SPANFIT_FIELD(PlaneWaveModel, uncertainty),
};

/// Whether a field of the model is a large array that only its own methods need.
constexpr bool is_working_array(std::string_view name) {
  return name == "remainder" || name == "wavevector_root" || name == "uncertainty";
}

template <>
inline constexpr auto kFields<Estimate> = std::tuple{
    SPANFIT_FIELD(Estimate, value),
    SPANFIT_FIELD(Estimate, standard_error),
};

template <>
inline constexpr auto kFields<WaveTerms> = std::tuple{
    SPANFIT_FIELD(WaveTerms, frequency),     SPANFIT_FIELD(WaveTerms, period),
    SPANFIT_FIELD(WaveTerms, direction),     SPANFIT_FIELD(WaveTerms, angle_deg),
    SPANFIT_FIELD(WaveTerms, azimuth_deg),   SPANFIT_FIELD(WaveTerms, elevation_deg),
    SPANFIT_FIELD(WaveTerms, decay),         SPANFIT_FIELD(WaveTerms, quality),
    SPANFIT_FIELD(WaveTerms, amplitude),     SPANFIT_FIELD(WaveTerms, phase_deg),
    SPANFIT_FIELD(WaveTerms, rms_amplitude),
};

template <>
inline constexpr auto kFields<Labels> = std::tuple{
    SPANFIT_FIELD(Labels, coordinates),
    SPANFIT_FIELD(Labels, values),
    SPANFIT_FIELD(Labels, date_unit_seconds),
    SPANFIT_FIELD(Labels, column_axis),
    SPANFIT_FIELD(Labels, keys),
    SPANFIT_FIELD(Labels, key_values),
};

template <>
inline constexpr auto kFields<SavedPlaneWaves> = std::tuple{
    SPANFIT_FIELD(SavedPlaneWaves, model),
    SPANFIT_FIELD(SavedPlaneWaves, labels),
};

template <>
inline constexpr auto kFields<Layer> = std::tuple{
    SPANFIT_FIELD(Layer, activation),
    SPANFIT_FIELD(Layer, weight),
    SPANFIT_FIELD(Layer, bias),
};

template <>
inline constexpr auto kFields<Network> = std::make_tuple(SPANFIT_FIELD(Network, layers));

template <>
inline constexpr auto kFields<EncoderOptions> = std::tuple{
    SPANFIT_FIELD(EncoderOptions, n_basis),
    SPANFIT_FIELD(EncoderOptions, tolerance),
    SPANFIT_FIELD(EncoderOptions, basis),
    SPANFIT_FIELD(EncoderOptions, hidden),
    SPANFIT_FIELD(EncoderOptions, activation),
    SPANFIT_FIELD(EncoderOptions, wave_layer),
    SPANFIT_FIELD(EncoderOptions, mean),
    SPANFIT_FIELD(EncoderOptions, training),
    SPANFIT_FIELD(EncoderOptions, epochs),
    SPANFIT_FIELD(EncoderOptions, learning_rate),
    SPANFIT_FIELD(EncoderOptions, batch_size),
    SPANFIT_FIELD(EncoderOptions, gram_penalty),
    SPANFIT_FIELD(EncoderOptions, penalty_epochs),
    SPANFIT_FIELD(EncoderOptions, seed),
    std::make_pair("threads", &EncoderOptions::execution),
};

template <>
inline constexpr auto kFields<EncodeOptions> = std::tuple{
    SPANFIT_FIELD(EncodeOptions, method),
    SPANFIT_FIELD(EncodeOptions, ridge),
    std::make_pair("threads", &EncodeOptions::execution),
};

template <>
inline constexpr auto kFields<EncoderSummary> = std::tuple{
    SPANFIT_FIELD(EncoderSummary, n_functions),    SPANFIT_FIELD(EncoderSummary, n_features),
    SPANFIT_FIELD(EncoderSummary, steps),          SPANFIT_FIELD(EncoderSummary, mse),
    SPANFIT_FIELD(EncoderSummary, relative_error), SPANFIT_FIELD(EncoderSummary, history),
    SPANFIT_FIELD(EncoderSummary, notes),          SPANFIT_FIELD(EncoderSummary, input_range),
};

template <>
inline constexpr auto kFields<FunctionEncoder> = std::tuple{
    SPANFIT_FIELD(FunctionEncoder, n_outputs),     SPANFIT_FIELD(FunctionEncoder, centre),
    SPANFIT_FIELD(FunctionEncoder, half_width),    SPANFIT_FIELD(FunctionEncoder, volume),
    SPANFIT_FIELD(FunctionEncoder, networks),      SPANFIT_FIELD(FunctionEncoder, output),
    SPANFIT_FIELD(FunctionEncoder, mean),          SPANFIT_FIELD(FunctionEncoder, gram),
    SPANFIT_FIELD(FunctionEncoder, second_moment), SPANFIT_FIELD(FunctionEncoder, summary),
};

template <>
inline constexpr auto kFields<SavedEncoder> = std::tuple{
    SPANFIT_FIELD(SavedEncoder, model),
    SPANFIT_FIELD(SavedEncoder, labels),
};

template <>
inline constexpr auto kFields<OperatorOptions> = std::tuple{
    SPANFIT_FIELD(OperatorOptions, n_basis_in),
    SPANFIT_FIELD(OperatorOptions, n_basis_out),
    SPANFIT_FIELD(OperatorOptions, mapping),
    SPANFIT_FIELD(OperatorOptions, hidden),
    SPANFIT_FIELD(OperatorOptions, max_steps),
    SPANFIT_FIELD(OperatorOptions, ridge),
    SPANFIT_FIELD(OperatorOptions, seed),
    std::make_pair("threads", &OperatorOptions::execution),
};

template <>
inline constexpr auto kFields<CoefficientMap> = std::tuple{
    SPANFIT_FIELD(CoefficientMap, linear),
    SPANFIT_FIELD(CoefficientMap, offset),
    SPANFIT_FIELD(CoefficientMap, network),
};

template <>
inline constexpr auto kFields<OperatorSummary> = std::tuple{
    SPANFIT_FIELD(OperatorSummary, n_functions),     SPANFIT_FIELD(OperatorSummary, has_network),
    SPANFIT_FIELD(OperatorSummary, steps),           SPANFIT_FIELD(OperatorSummary, training_error),
    SPANFIT_FIELD(OperatorSummary, linear_error),    SPANFIT_FIELD(OperatorSummary, held_out_error),
    SPANFIT_FIELD(OperatorSummary, singular_values), SPANFIT_FIELD(OperatorSummary, notes),
};

template <>
inline constexpr auto kFields<Operator> = std::tuple{
    SPANFIT_FIELD(Operator, input),
    SPANFIT_FIELD(Operator, output),
    SPANFIT_FIELD(Operator, map),
    SPANFIT_FIELD(Operator, summary),
};

template <>
inline constexpr auto kFields<SavedOperator> = std::tuple{
    SPANFIT_FIELD(SavedOperator, model),
    SPANFIT_FIELD(SavedOperator, labels),
};

template <>
inline constexpr auto kFields<SeparableOptions> = std::tuple{
    SPANFIT_FIELD(SeparableOptions, lower),
    SPANFIT_FIELD(SeparableOptions, upper),
    SPANFIT_FIELD(SeparableOptions, fixed),
    SPANFIT_FIELD(SeparableOptions, ridge),
    SPANFIT_FIELD(SeparableOptions, absolute_sigma),
    SPANFIT_FIELD(SeparableOptions, tolerance),
    SPANFIT_FIELD(SeparableOptions, max_iterations),
    SPANFIT_FIELD(SeparableOptions, restarts),
    std::make_pair("threads", &SeparableOptions::execution),
};

template <>
inline constexpr auto kFields<SeparableSummary> = std::tuple{
    SPANFIT_FIELD(SeparableSummary, stop_reason),
    SPANFIT_FIELD(SeparableSummary, converged),
    SPANFIT_FIELD(SeparableSummary, iterations),
    SPANFIT_FIELD(SeparableSummary, restarts),
    SPANFIT_FIELD(SeparableSummary, basis_calls),
    SPANFIT_FIELD(SeparableSummary, cost),
    SPANFIT_FIELD(SeparableSummary, relative_residual),
    SPANFIT_FIELD(SeparableSummary, noise_level),
    SPANFIT_FIELD(SeparableSummary, degrees_of_freedom),
    SPANFIT_FIELD(SeparableSummary, at_bound),
    SPANFIT_FIELD(SeparableSummary, undetermined),
    SPANFIT_FIELD(SeparableSummary, notes),
};

template <>
inline constexpr auto kFields<DataSetFit> = std::tuple{
    SPANFIT_FIELD(DataSetFit, coef),
    SPANFIT_FIELD(DataSetFit, coef_stderr),
    SPANFIT_FIELD(DataSetFit, covariance),
};

template <>
inline constexpr auto kFields<SeparableFit> = std::tuple{
    SPANFIT_FIELD(SeparableFit, theta),
    SPANFIT_FIELD(SeparableFit, theta_stderr),
    SPANFIT_FIELD(SeparableFit, theta_covariance),
    SPANFIT_FIELD(SeparableFit, data_sets),
    SPANFIT_FIELD(SeparableFit, summary),
};

#undef SPANFIT_FIELD

/// Every value of an enumeration; `to_string` names each.
template <class Enum>
inline constexpr std::nullptr_t kChoices = nullptr;

template <>
inline constexpr auto kChoices<StopReason> =
    std::array{StopReason::kExact,    StopReason::kNotSignificant, StopReason::kCountReached,
               StopReason::kMaxWaves, StopReason::kOutOfData,      StopReason::kMaxRounds};

template <>
inline constexpr auto kChoices<Optimizer> =
    std::array{Optimizer::kLevenbergMarquardt, Optimizer::kLbfgs, Optimizer::kAdam};

template <>
inline constexpr auto kChoices<Activation> =
    std::array{Activation::kSine,   Activation::kTanh,     Activation::kRelu,
               Activation::kLinear, Activation::kGaussian, Activation::kLegendre};

template <>
inline constexpr auto kChoices<BasisKind> =
    std::array{BasisKind::kNetwork, BasisKind::kSeparate, BasisKind::kFourier,
               BasisKind::kPolynomial, BasisKind::kRbf};

template <>
inline constexpr auto kChoices<Training> = std::array{Training::kSolve, Training::kAdam};

template <>
inline constexpr auto kChoices<Encoding> =
    std::array{Encoding::kLeastSquares, Encoding::kMonteCarlo, Encoding::kQuadrature};

template <>
inline constexpr auto kChoices<Trimming> = std::array{Trimming::kSubspace, Trimming::kDrop};

template <>
inline constexpr auto kChoices<Mapping> =
    std::array{Mapping::kAuto, Mapping::kLinear, Mapping::kNetwork};

constexpr const char* to_string(Optimizer optimizer) {
  return std::array{"lm", "lbfgs", "adam"}[static_cast<std::size_t>(optimizer)];
}

template <>
inline constexpr auto kChoices<Device> = std::array{Device::kCpu, Device::kCuda};

constexpr const char* to_string(Device device) { return device == Device::kCpu ? "cpu" : "cuda"; }

/// The value that `to_string` calls `name`. Throws Error, listing the choices, if there is none.
template <class Enum>
Enum from_string(std::string_view name) {
  std::string known;
  for (const Enum choice : kChoices<Enum>) {
    if (name == to_string(choice)) return choice;
    known.append(known.empty() ? "" : ", ").append(to_string(choice));
  }
  throw Error("'" + std::string(name) + "' is not one of " + known);
}

template <class T>
concept HasFields = !std::is_null_pointer_v<decltype(kFields<std::remove_const_t<T>>)>;

namespace detail {

template <std::size_t>
struct AnyField {
  template <class T>
  operator T() const;
};

template <class Struct, std::size_t... index>
constexpr bool has_more_fields_than(std::index_sequence<index...>) {
  return std::is_constructible_v<Struct, AnyField<0>, AnyField<index>...>;
}

}  // namespace detail

/// Calls `visit(name, field)` for each field of `object`.
template <HasFields T, class Visit>
void for_each_field(T& object, Visit visit) {
  using Struct = std::remove_const_t<T>;
  constexpr std::size_t kCount = std::tuple_size_v<decltype(kFields<Struct>)>;
  static_assert(!detail::has_more_fields_than<Struct>(std::make_index_sequence<kCount>()),
                "A field of this struct is missing from its list in spanfit/fields.h");
  std::apply([&](const auto&... field) { (visit(field.first, object.*field.second), ...); },
             kFields<Struct>);
}

}  // namespace spanfit
#pragma GCC visibility pop
