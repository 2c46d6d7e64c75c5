// Tuning constants that steer the solver: which method runs, how it refines, and when it stops.
// They are empirical; check a change with bench/helmholtz_cases.py and the Helmholtz tests.
// Constants of a single formula or quadrature rule are defined beside it.
//
// "Phase" is a wavenumber times the domain's largest half width. A pair is for 2D and for 3D.
#pragma once

#include <array>

#include "spanfit/array.h"

namespace spanfit::internal {
// The namespace keeps these symbols distinct from the constants of other parts.
inline namespace helmholtz_heuristics {

// Choice of method (interior_solver.cpp).

/// Above this phase, cells detect a resonance faster than a lattice does.
inline constexpr std::array kMaxLatticeCheckPhase{25.0, 5.0};
/// Above this many functions, a lattice costs more than an exhaustive search for a sparse field.
inline constexpr Index kMaxFunctionsBeforeSearch = 1100;
/// Fraction of the tolerance given to the lattice. Thinning gets the rest.
inline constexpr double kLatticeToleranceFraction = 0.8;
/// Up to this many functions, thinning takes tens of milliseconds and runs without `fewest_waves`.
inline constexpr Index kMaxDefaultThinningFunctions = 720;

// Stopping rules of the Trefftz solver (trefftz/adaptive_solver.cpp).

/// The solve stalls if the residual does not halve within kMaxStalledRounds rounds, or before the
/// basis grows to kMaxStalledGrowth times the larger of its size and kMinStalledFunctions.
inline constexpr int kMaxStalledRounds = 10;
inline constexpr Index kMinStalledFunctions = 800;
inline constexpr Index kMaxStalledGrowth = 6;
/// A relative residual below this is round-off, and one round without progress ends the solve.
inline constexpr double kRoundOffResidual = 1e-12;
/// A `resonance_ratio` above this marks a resonance.
inline constexpr double kCellResonanceRatio = 1e3;
/// In 3D, convergence is extrapolated to `max_waves` once a round has this many functions.
inline constexpr int kMinExtrapolationFunctions = 4000;

// Replacing fixed waves by learned ones (trefftz/sparse_approximation.cpp).

/// It is first tried at this error, and again each time the error falls by kSparseRetryFactor.
inline constexpr double kSparseAttemptError = 1e-3;
inline constexpr double kSparseRetryFactor = 100.0;
/// Maximum number of learned waves in a cell: by default, and with `fewest_waves`.
inline constexpr Index kMaxDetectedRank = 64;
inline constexpr Index kMaxLearnedCellWaves = 160;
/// Minimum ratio between consecutive QR pivots that marks the numerical rank.
inline constexpr double kMinRankGap = 1e3;

// The basis of a cell (trefftz/basis.cpp).

/// A disk within this many cell radii of a cell's centre adds outgoing functions to its basis:
/// before, and after, the cell's first h-refinement.
inline constexpr double kInitialDiskSearchRadius = 1.4;
inline constexpr double kRefinedDiskSearchRadius = 2.2;
/// A cell near more corners than this gets no corner functions until it is split.
inline constexpr std::size_t kMaxCornersPerCell = 12;
inline constexpr std::size_t kMaxTermsPerCorner = 48;

// hp-refinement (trefftz/hp_refiner.cpp).

/// A dense factorisation of this many functions takes seconds.
inline constexpr double kMaxCellFunctions = 3000.0;
/// Limit on Σ (functions of a cell)². The block solver stores about ten times as many entries.
inline constexpr double kMaxBlockEntries = 3e7;
/// Maximum number of functions for each fitted point of `BoundaryPoints`.
inline constexpr double kMaxFunctionsPerPoint = 0.75;
/// Cells below this fraction of the largest residual are not marked, since least squares spreads
/// the residual of a cell to its neighbours.
inline constexpr double kMinMarkingFraction = 0.15;
/// If a refinement leaves more than this fraction of a cell's residual, the cell is assumed to
/// contain a singularity, and is split.
inline constexpr double kMaxResidualRatio = 0.25;
/// A cell with a larger aspect ratio is split, since p-refinement converges slowly on it.
inline constexpr double kMaxCellAspectRatio = 2.0;
/// A nominal p-refinement step divides the residual by about kNominalStepReduction. The step is
/// scaled to the reduction still needed, between kMinStepScale and kMaxStepScale.
inline constexpr double kNominalStepReduction = 30.0;
inline constexpr double kMinStepScale = 0.5;
inline constexpr double kMaxStepScale = 1.7;
/// In 2D, the parts of a split cell inherit this fraction of the degrees that p-refinement added.
/// Otherwise the round after a split would not lower the error.
inline constexpr double kInheritedDegreeFraction = 0.75;

// Search for a sparse field (collocation/sparse_field.cpp).

inline constexpr Index kInitialSparseWaves = 4;
/// An exhaustive search continues up to this many waves. More take seconds if they cluster.
inline constexpr Index kExhaustiveSearchWaves = 16;
inline constexpr Index kMaxSparseWaves = 64;
/// Maximum phase of the search band, at which a scan takes about a second.
inline constexpr std::array kMaxBandPhase{1600.0, 110.0};

// Fourier extension (collocation/fourier_extension.cpp, lattice.cpp and free_wave_fit.cpp).

/// Candidate ratios of the periodic box to the domain's bounding box.
inline constexpr std::array kExtensionRatios{1.19, 1.4, 2.0, 3.0, 4.5};
inline constexpr Index kInitialLatticeFunctions = 96;
/// Growth of the lattice in each step, which then costs about three times all earlier steps.
inline constexpr double kLatticeGrowthFactor = 1.55;
/// Up to this size, trying other extension ratios has negligible cost.
inline constexpr Index kSmallLatticeFunctions = 400;
/// If a step reduces the residual by a smaller factor, a larger extension ratio is tried.
inline constexpr double kExpectedLatticeReduction = 30.0;
/// At these sizes, a dense solve takes seconds and a few hundred megabytes.
inline constexpr Index kMaxRealLatticeFunctions = 2800;
inline constexpr Index kMaxComplexLatticeFunctions = 1800;
/// Interior rows for each function. With fewer, the sum oscillates between the points.
inline constexpr double kLatticeOversampling = 2.0;
/// Number of weakly constrained modes in the error estimate.
inline constexpr Index kWeakModeCount = 24;
/// A `resonance_ratio` above this marks a resonance. Evenly spaced eigenvalues give 24 to 100.
inline constexpr double kLatticeResonanceRatio = 100.0;

// Superposition of a particular and a homogeneous solution (superposition.cpp).

/// Fraction of the tolerance given to the homogeneous solution.
inline constexpr double kHomogeneousToleranceFraction = 0.7;
/// Initial tolerance on the particular solution's relative residual, as a fraction of `tol`.
inline constexpr double kInitialParticularFraction = 0.01;
/// No particular solution reaches a smaller relative residual.
inline constexpr double kMinParticularTolerance = 1e-14;
/// Tolerance of the coarse solve, which measures only the field's norm and the amplification.
inline constexpr double kCoarseSolveTolerance = 0.03;

}  // namespace helmholtz_heuristics
}  // namespace spanfit::internal
