// The lists of spanfit/fields.h, for the solver's structs.
#pragma once

#include "spanfit/fields.h"
#include "spanfit/helmholtz_file.h"

#pragma GCC visibility push(default)
namespace spanfit {

#define SPANFIT_FIELD(Struct, name) std::make_pair(#name, &Struct::name)

template <>
inline constexpr auto kFields<HelmholtzOptions> = std::tuple{
    SPANFIT_FIELD(HelmholtzOptions, tol),
    SPANFIT_FIELD(HelmholtzOptions, fewest_waves),
    SPANFIT_FIELD(HelmholtzOptions, max_waves),
    SPANFIT_FIELD(HelmholtzOptions, max_cells),
    std::make_pair("threads", &HelmholtzOptions::execution),
};

template <>
inline constexpr auto kFields<IncidentWave> = std::tuple{
    SPANFIT_FIELD(IncidentWave, direction),
    SPANFIT_FIELD(IncidentWave, position),
    SPANFIT_FIELD(IncidentWave, amplitude),
};

template <>
inline constexpr auto kFields<SolveRound> = std::tuple{
    SPANFIT_FIELD(SolveRound, n_cells),
    SPANFIT_FIELD(SolveRound, n_waves),
    SPANFIT_FIELD(SolveRound, estimated_error),
};

template <>
inline constexpr auto kFields<HelmholtzSummary> = std::tuple{
    SPANFIT_FIELD(HelmholtzSummary, status),
    SPANFIT_FIELD(HelmholtzSummary, converged),
    SPANFIT_FIELD(HelmholtzSummary, tol),
    SPANFIT_FIELD(HelmholtzSummary, estimated_error),
    SPANFIT_FIELD(HelmholtzSummary, residual),
    SPANFIT_FIELD(HelmholtzSummary, boundary_residual),
    SPANFIT_FIELD(HelmholtzSummary, interface_residual),
    SPANFIT_FIELD(HelmholtzSummary, interior_residual),
    SPANFIT_FIELD(HelmholtzSummary, sample_residual),
    SPANFIT_FIELD(HelmholtzSummary, stability),
    SPANFIT_FIELD(HelmholtzSummary, n_cells),
    SPANFIT_FIELD(HelmholtzSummary, n_waves),
    SPANFIT_FIELD(HelmholtzSummary, n_learned),
    SPANFIT_FIELD(HelmholtzSummary, n_unknowns),
    SPANFIT_FIELD(HelmholtzSummary, history),
    SPANFIT_FIELD(HelmholtzSummary, notes),
};

template <>
inline constexpr auto kFields<WaveSum> = std::tuple{
    SPANFIT_FIELD(WaveSum, centre),  SPANFIT_FIELD(WaveSum, wavevectors),
    SPANFIT_FIELD(WaveSum, peak),    SPANFIT_FIELD(WaveSum, coef),
    SPANFIT_FIELD(WaveSum, learned),
};

template <>
inline constexpr auto kFields<CornerSum> = std::tuple{
    SPANFIT_FIELD(CornerSum, vertex),    SPANFIT_FIELD(CornerSum, axis),
    SPANFIT_FIELD(CornerSum, exponents), SPANFIT_FIELD(CornerSum, turns),
    SPANFIT_FIELD(CornerSum, coef),
};

template <>
inline constexpr auto kFields<OutgoingSum> = std::tuple{
    SPANFIT_FIELD(OutgoingSum, centre),
    SPANFIT_FIELD(OutgoingSum, radius),
    SPANFIT_FIELD(OutgoingSum, coef),
};

template <>
inline constexpr auto kFields<Cell> = std::tuple{
    SPANFIT_FIELD(Cell, wavenumber), SPANFIT_FIELD(Cell, material), SPANFIT_FIELD(Cell, low),
    SPANFIT_FIELD(Cell, high),       SPANFIT_FIELD(Cell, outline),  SPANFIT_FIELD(Cell, waves),
    SPANFIT_FIELD(Cell, corners),    SPANFIT_FIELD(Cell, disks),    SPANFIT_FIELD(Cell, outgoing),
};

template <>
inline constexpr auto kFields<HelmholtzSolution> = std::tuple{
    SPANFIT_FIELD(HelmholtzSolution, dim),
    SPANFIT_FIELD(HelmholtzSolution, is_real),
    SPANFIT_FIELD(HelmholtzSolution, low),
    SPANFIT_FIELD(HelmholtzSolution, high),
    SPANFIT_FIELD(HelmholtzSolution, cells),
    SPANFIT_FIELD(HelmholtzSolution, free_waves),
    SPANFIT_FIELD(HelmholtzSolution, incident),
    SPANFIT_FIELD(HelmholtzSolution, summary),
    SPANFIT_FIELD(HelmholtzSolution, free_wavenumber),
};

template <>
inline constexpr auto kFields<SavedHelmholtz> = std::tuple{
    SPANFIT_FIELD(SavedHelmholtz, model),
    SPANFIT_FIELD(SavedHelmholtz, labels),
};

#undef SPANFIT_FIELD

template <>
inline constexpr auto kChoices<SolveStatus> = std::array{
    SolveStatus::kConverged, SolveStatus::kResonance, SolveStatus::kLimit, SolveStatus::kStalled};

template <>
inline constexpr auto kChoices<ConditionKind> =
    std::array{ConditionKind::kDirichlet, ConditionKind::kNeumann, ConditionKind::kImpedance};

constexpr const char* to_string(ConditionKind kind) {
  return std::array{"dirichlet", "neumann", "impedance"}[static_cast<std::size_t>(kind)];
}

}  // namespace spanfit
#pragma GCC visibility pop
