// The tuning constants of the search. Changing one changes which waves are found, or how fast:
// rerun the recovery benchmark. Constants that only one function reads are in that function.
// Include this header only from source files.
#pragma once

#include "core/linalg/types.h"

namespace spanfit::internal {

inline namespace wave_heuristics {

// Model-order selection

/// Gains off by 1 dB and phases off by 10° change this fraction of a field's energy.
inline constexpr double kSensorCalibrationTolerance = 0.03;
/// A model error may be this many times the residual energy that it leaves.
inline constexpr double kMaxModelErrorToResidualRatio = 20.0;
/// Between the candidates, noise has this many independent trials per axis (Rice's formula).
inline constexpr double kTrialsPerCandidate = 1.6;

// Peak picking. Threshold fractions run from the noise level (0) to the significance threshold (1).

/// The threshold fraction for the highest peak, which loses power between candidates (scalloping).
inline constexpr double kScallopingFraction = 0.7;
/// The threshold fraction next to a fitted wave, which absorbs part of a neighbour.
inline constexpr double kAdjacentPeakFraction = 0.5;
/// The threshold fraction after parabolic interpolation of the peak.
inline constexpr double kInterpolatedPeakFraction = 0.92;
/// Peaks below this fraction of the highest may be its side lobes, which reach 5% each in 1D.
inline constexpr double kSideLobeFraction = 0.2;
/// Peaks down to this fraction of the highest are kept if they exceed the side lobes.
inline constexpr double kMinPeakFraction = 0.04;
/// The limit on peaks per scan. Each fitted wave raises it by two.
inline constexpr Index kBaseMaxPeakCount = 64;
/// A change predicted to reduce the cost by less than this fraction of the best is deferred to a
/// later round, unless it is a peak above the side lobes.
inline constexpr double kMinFractionOfBestReduction = 0.3;

// Local noise

/// With fewer candidates, the noise is assumed to be white.
inline constexpr Index kMinCandidatesForLocalNoise = 200;
/// Local noise powers between these are within the scatter of the median, and count as 1.
inline constexpr double kLowNoisePower = 0.55;
inline constexpr double kHighNoisePower = 1.3;
/// A peak with this fraction of the cost is tried whatever the local noise.
inline constexpr double kAlwaysTriedPeakFraction = 0.05;
/// In 1D, the noise is measured over this many candidates on each side.
inline constexpr Index kNoiseRadius1d = 64;

// The evanescent scan

/// It runs if the kurtosis of the residual exceeds that of noise by this factor.
inline constexpr double kMinKurtosisRatio = 2.0;
/// The same for equations, where an evanescent wave may be constant along a side of the boundary.
inline constexpr double kMinEquationKurtosisRatio = 1.2;
/// It is skipped if a real peak has this fraction of the cost: refinement finds the decay from it.
inline constexpr double kDominantPeakFraction = 0.08;
/// New waves start damped if the residual's centroid implies this decay across the half width.
/// Beats shift the centroid less.
inline constexpr double kMinRingDownDecay = 0.25;

// The search loop

/// The smallest cost reduction of a significant wave is about this many mean row energies.
inline constexpr double kMinSignificantRowEnergies = 20.0;
/// Rounds allowed beyond two per wave. Thresholds change with the fit, so the search could cycle.
inline constexpr Index kExtraRoundCount = 50;
/// Few samples give high side lobes, so each further wave added in a round needs this many.
inline constexpr Index kSamplesPerAddedWave = 24;

// Pruning

/// The quadratic model overestimates the cost increase of a removal by less than this factor.
inline constexpr double kMaxWaldOverestimate = 3.0;
/// Thorough pruning stops after this many consecutive rejected simplifications of each kind.
inline constexpr int kMaxRejectedSimplifications = 4;
/// A wave whose energy exceeds the field's by this factor is cancelled by others.
inline constexpr double kCancellationEnergyRatio = 30.0;
/// Merging cancelling waves may raise the cost by up to this factor.
inline constexpr double kMaxMergeCostRatio = 1.2;

// Restarts and look-ahead

/// Up to this many samples, one of several equally strong waves may not be significant alone.
inline constexpr Index kMaxSmallSampleCount = 96;
/// The number of waves that look-ahead adds before it gives up.
inline constexpr Index kMaxLookAheadDepth = 8;
/// Up to this many samples, many equally strong waves can give a spectrum as flat as noise's.
inline constexpr Index kMaxShortRecordLength = 512;
/// Cost over energy, above which a fit is poor and below which it is good.
inline constexpr double kPoorFitCostFraction = 0.2;
inline constexpr double kGoodFitCostFraction = 0.02;
/// The residual counts as coloured from this local noise power.
inline constexpr double kColouredNoisePower = 1.8;

// Splitting

/// A wave is split if its damping score exceeds this fraction of the damping threshold. Noise alone
/// does that in one fit of five, so large problems, where a trial is expensive, need more.
inline constexpr double kMinSplitScore = 0.5;
inline constexpr double kMinLargeProblemSplitScore = 0.75;
inline constexpr Index kLargeProblemMeasurementCount = 4096;
/// A pair fitted as one damped wave leaves a residual peak of about half its cost reduction.
inline constexpr double kMinPairPeakLevel = 0.25;
/// Upper bound on the near/far residual power ratio that scales the split threshold.
inline constexpr double kMaxNearFarPowerRatio = 2.0;

// Aliases

/// On this many points, unrelated waves have a coherence of about 1/8.
inline constexpr Index kCoherenceRowCount = 64;
inline constexpr double kMinAliasCoherence = 0.6;

}  // namespace wave_heuristics

}  // namespace spanfit::internal
