// A multichannel recording, reduced to the few spectra that a broadband fit needs.
#pragma once

#include <filesystem>
#include <optional>
#include <utility>
#include <vector>

#include "spanfit/array.h"

#pragma GCC visibility push(default)
namespace spanfit {

struct RecordingOptions {
  /// The wave speed, if it is known. It only serves to choose what is unset below.
  std::optional<double> speed;
  /// In Hz. Unset: all but the ends of the spectrum and, given a speed, what the array resolves.
  std::optional<std::pair<double, double>> frequency_range;
  /// In samples; even. Unset: far longer than a wave takes to cross the array.
  std::optional<int> frame_length;
  int max_bins = 16;   ///< How many of the strongest spectral peaks are kept.
  int max_frames = 8;  ///< The number of segments; each contributes its loudest frame.
  /// The channel of each sensor, counted from 0. Empty: every channel, in order.
  std::vector<Index> channels;
  /// How many channels the file must have. Unset: one for each sensor.
  std::optional<Index> channel_count;
};

/// The `model_error` for a fit to spectra. A frame's energy lies slightly off its bin's frequency,
/// and reaches each sensor at a different offset in the frame.
inline constexpr double kFramingError = 0.01;

/// Forward Fourier transforms of Hann-windowed frames, so fitted directions point towards the
/// sources. A tone at the centre of a bin has its own amplitude, with full scale at one.
struct Spectra {
  Array<Complex> values;          ///< (sensors, columns): each frame of each frequency, rising.
  std::vector<double> frequency;  ///< (columns), in Hz: where the energy in the bin lies.
  std::vector<double> time;       ///< (columns): the start of the frame, in seconds.
  std::pair<double, double> frequency_range;  ///< What was searched.
  int frame_length = 0;
};

/// Reads WAV, or another format that libsndfile knows, once and in constant memory.
/// `positions` is (sensors, dim). Throws Error if the file is not audio, is cut short or silent.
Spectra read_recording(const std::filesystem::path& path, View<double> positions,
                       const RecordingOptions& options = {});

}  // namespace spanfit
#pragma GCC visibility pop
