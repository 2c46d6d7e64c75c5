#include "spanfit/recording.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/linalg/fft.h"
#include "io/audio/sound_file.h"
#include "spanfit/error.h"

namespace spanfit {

using namespace internal;

namespace {

// About 40 ms at 48 kHz: much longer than the delays across a small array, and shorter than a
// syllable.
constexpr Index kDefaultFrameLength = 2048;
// A delay is a pure phase only inside a much longer frame; here the misfit is 1% of the energy.
constexpr double kCrossingsPerFrame = 32;
// A shorter frame has no bins between the ends of its spectrum.
constexpr Index kMinFrameLength = 16;
// The window spreads an offset or a slow drift over the bins below this one.
constexpr Index kMinBin = 2;
// Above this fraction of the sampling rate, the channels' anti-aliasing filters differ.
constexpr double kPassband = 0.45;
// A wave longer than this many apertures, such as mains hum, looks the same at every sensor.
constexpr double kMaxWavelengthInApertures = 20;
// A peak 40 dB under the strongest adds nothing to a least-squares fit but time.
constexpr double kMinRelativePeakPower = 1e-4;

// The minimum and maximum distance between distinct sensor positions.
std::pair<double, double> find_sensor_distance_range(View<double> positions) {
  double min_distance = std::numeric_limits<double>::infinity();
  double max_distance = 0.0;
  for (Index a = 0; a < positions.rows; ++a) {
    for (Index b = 0; b < a; ++b) {
      double distance = 0.0;
      for (Index axis = 0; axis < positions.cols; ++axis) {
        distance = std::hypot(distance, positions(a, axis) - positions(b, axis));
      }
      if (distance > 0) min_distance = std::min(min_distance, distance);
      max_distance = std::max(max_distance, distance);
    }
  }
  if (!(max_distance > 0)) throw Error("a recording needs sensors at two or more positions");
  return {min_distance, max_distance};
}

// The channels, the frame length and the range of bins to search.
struct Framing {
  std::vector<Index> channels;
  Index length = 0;
  Index first_bin = 0;
  Index last_bin = 0;
};

std::vector<Index> choose_channels(const io::SoundFile& file, Index sensors,
                                   const RecordingOptions& options) {
  if (const Index count = options.channel_count.value_or(sensors); count != file.channels()) {
    file.fail(fmt::format("the recording has {} channel(s), but there are {} positions",
                          file.channels(), count));
  }
  std::vector<Index> channels = options.channels;
  if (channels.empty()) {
    channels.resize(file.channels());
    std::iota(channels.begin(), channels.end(), 0);
  }
  const auto is_out_of_range = [&](Index channel) {
    return channel < 0 || channel >= file.channels();
  };
  if (std::ssize(channels) != sensors ||
      std::any_of(channels.begin(), channels.end(), is_out_of_range)) {
    file.fail("channels must name a channel of the recording for each position");
  }
  return channels;
}

Index choose_frame_length(const io::SoundFile& file, double aperture,
                          const RecordingOptions& options) {
  const double crossing = options.speed ? file.rate() * aperture / *options.speed : 0.0;
  const double preferred_length =
      std::max<double>(kDefaultFrameLength, 2 * kCrossingsPerFrame * crossing);
  const auto max_length =
      static_cast<std::size_t>(std::min<double>(preferred_length, file.length()));
  const Index length =
      options.frame_length.value_or(std::max<Index>(kMinFrameLength, std::bit_floor(max_length)));
  if (length < kMinFrameLength || length % 2 != 0) {
    throw Error(fmt::format("frame_length must be even, and at least {}", kMinFrameLength));
  }
  if (length > file.length()) {
    file.fail(fmt::format("its {} samples are less than a frame of {}", file.length(), length));
  }
  return length;
}

Framing choose_framing(const io::SoundFile& file, View<double> positions,
                       const RecordingOptions& options) {
  Framing framing{choose_channels(file, positions.rows, options)};
  const auto [spacing, aperture] = find_sensor_distance_range(positions);
  framing.length = choose_frame_length(file, aperture, options);

  std::pair range(0.0, kPassband * file.rate());
  if (options.speed) {
    range = {*options.speed / (kMaxWavelengthInApertures * aperture),
             std::min(range.second, *options.speed / spacing)};
  }
  const auto [low, high] = options.frequency_range.value_or(range);
  const double bin_width = file.rate() / framing.length;
  const double first = std::max<double>(std::ceil(low / bin_width), kMinBin);
  const double last = std::min(std::floor(high / bin_width), 0.5 * framing.length - kMinBin);
  if (!(low < high && first <= last)) {
    file.fail(
        fmt::format("no bin lies between {:g} and {:g} Hz; bins are {:g} Hz apart, up to {:g} Hz. "
                    "Check the frequency range, the speed and the unit of the positions",
                    low, high, bin_width, file.rate() / 2));
  }
  framing.first_bin = static_cast<Index>(first);
  framing.last_bin = static_cast<Index>(last);
  return framing;
}

// A frame's plain transform. The Hann window and its derivative are three-term sums of its bins.
struct SoundFrame {
  Array<std::complex<float>> bins;  // (sensors, length / 2 + 1)
  Index start = 0;
  double energy = -1.0;

  Complex get_windowed_bin(Index sensor, Index bin) const {
    return 0.5F * bins(sensor, bin) - 0.25F * (bins(sensor, bin - 1) + bins(sensor, bin + 1));
  }

  double compute_power(Index bin) const {
    double sum = 0.0;
    for (Index sensor = 0; sensor < bins.rows; ++sensor)
      sum += std::norm(get_windowed_bin(sensor, bin));
    return sum;
  }

  // The power, times how many bins above this one it lies: frequency reassignment.
  double compute_reassignment_moment(Index bin) const {
    double sum = 0.0;
    for (Index sensor = 0; sensor < bins.rows; ++sensor) {
      const Complex slope = 0.25F * (bins(sensor, bin - 1) - bins(sensor, bin + 1));
      sum += (slope * std::conj(get_windowed_bin(sensor, bin))).real();
    }
    return sum;
  }
};

// Fills `lines` with the next frames: one line of samples for each frame and sensor. `samples`
// holds the previous frame, which overlaps the next by half.
void read_frames(io::SoundFile& file, const Framing& framing, std::span<float> samples,
                 std::span<FftCell> lines) {
  const std::span<float> later_half = samples.subspan(samples.size() / 2);
  for (auto cell = lines.begin(); cell != lines.end();) {
    std::copy(later_half.begin(), later_half.end(), samples.begin());
    file.read(later_half);
    for (const Index channel : framing.channels) {
      for (Index i = 0; i < framing.length; ++i) *cell++ = samples[i * file.channels() + channel];
    }
  }
}

// The loudest frame of each segment, so that alternating sources are all represented. Frames
// overlap by half, so that an impulse is near the middle of one.
std::vector<SoundFrame> select_loudest_frames(io::SoundFile& file, const Framing& framing,
                                              Index max_frames) {
  constexpr Index kBatchCells = 1 << 16;  // Enough lines to fill the FFT's SIMD vectors.
  const Index hop = framing.length / 2;
  const Index count = file.length() / hop - 1;
  const Index sensors = std::ssize(framing.channels);
  const Index frame_cells = sensors * framing.length;
  const Index batch_frames = std::max<Index>(1, kBatchCells / frame_cells);
  std::vector<float> samples(framing.length * file.channels());
  FftCells lines;
  FftCells scratch;
  std::vector<SoundFrame> loudest(std::min(count, max_frames));
  SoundFrame frame{{sensors, hop + 1}};

  file.read(std::span(samples).subspan(samples.size() / 2));
  for (Index index = 0; index < count; ++index) {
    if (index % batch_frames == 0) {
      lines.resize(std::min(batch_frames, count - index) * frame_cells);
      read_frames(file, framing, samples, lines);
      transform_lines(lines, framing.length, scratch);
    }
    for (Index sensor = 0; sensor < sensors; ++sensor) {
      std::copy_n(&lines[index % batch_frames * frame_cells + sensor * framing.length], hop + 1,
                  &frame.bins(sensor));
    }
    frame.start = index * hop;
    frame.energy = 0.0;
    for (Index bin = framing.first_bin; bin <= framing.last_bin; ++bin) {
      frame.energy += frame.compute_power(bin);
    }
    SoundFrame& best = loudest[index * std::ssize(loudest) / count];
    if (frame.energy > best.energy) best = frame;
  }
  std::erase_if(loudest, [](const SoundFrame& kept) { return !(kept.energy > 0); });
  if (loudest.empty()) file.fail("the recording is silent in the frequency range");
  return loudest;
}

// Only local maxima count, since the window correlates adjacent bins.
std::vector<Index> select_strongest_bins(const std::vector<double>& power, const Framing& framing,
                                         Index max_bins) {
  const double min_power = kMinRelativePeakPower * *std::max_element(power.begin(), power.end());
  std::vector<Index> bins;
  for (Index bin = framing.first_bin; bin <= framing.last_bin; ++bin) {
    if (power[bin] > std::max(min_power, power[bin - 1]) && power[bin] >= power[bin + 1]) {
      bins.push_back(bin);
    }
  }
  std::stable_sort(bins.begin(), bins.end(), [&](Index a, Index b) { return power[a] > power[b]; });
  bins.resize(std::min(std::ssize(bins), max_bins));
  std::sort(bins.begin(), bins.end());
  return bins;
}

}  // namespace

Spectra read_recording(const std::filesystem::path& path, View<double> positions,
                       const RecordingOptions& options) {
  if (options.max_bins < 1 || options.max_frames < 1) {
    throw Error("max_bins and max_frames must be at least 1");
  }
  if (options.speed && !(*options.speed > 0)) throw Error("speed must be positive");
  io::SoundFile file(path);
  const Framing framing = choose_framing(file, positions, options);
  const std::vector<SoundFrame> frames = select_loudest_frames(file, framing, options.max_frames);
  std::vector<double> power(framing.length / 2 + 1);
  for (const SoundFrame& frame : frames) {
    for (Index bin = framing.first_bin; bin <= framing.last_bin; ++bin) {
      power[bin] += frame.compute_power(bin);
    }
  }
  const std::vector<Index> bins = select_strongest_bins(power, framing, options.max_bins);

  const double bin_width = file.rate() / framing.length;
  const double to_amplitude = 4.0 / framing.length;  // Two sides, over the window's sum.
  Spectra spectra;
  spectra.values = Array<Complex>(positions.rows, std::ssize(bins) * std::ssize(frames));
  spectra.frequency_range = {framing.first_bin * bin_width, framing.last_bin * bin_width};
  spectra.frame_length = static_cast<int>(framing.length);
  for (const Index bin : bins) {
    double moment = 0.0;
    for (const SoundFrame& frame : frames) moment += frame.compute_reassignment_moment(bin);
    // An offset beyond the adjacent bin is leakage, and must not reorder the columns.
    const double offset = std::clamp(moment / power[bin], -1.0, 1.0);
    for (const SoundFrame& frame : frames) {
      for (Index sensor = 0; sensor < positions.rows; ++sensor) {
        spectra.values(sensor, std::ssize(spectra.time)) =
            to_amplitude * frame.get_windowed_bin(sensor, bin);
      }
      spectra.frequency.push_back((bin + offset) * bin_width);
      spectra.time.push_back(frame.start / file.rate());
    }
  }
  return spectra;
}

}  // namespace spanfit
