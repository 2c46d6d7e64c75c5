#include "spanfit/model_file.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <cstdint>

#include "io/file/input_file.h"
#include "io/model/model_codec.h"
#include "spanfit/error.h"
#include "spanfit/output_file.h"

namespace spanfit {

using namespace internal;

namespace {

constexpr std::string_view kModelMagic = "\x89SPANFIT";
constexpr std::uint32_t kModelFormat = 1;
constexpr std::size_t kModelHeaderBytes = 24;  // The magic string, format, checksum and length.
constexpr std::string_view kPlaneWavesKind = "plane_waves";

std::uint32_t compute_checksum(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace

std::string io::add_file_header(std::string_view body) {
  io::RecordWriter file;
  file.write(kModelFormat);
  file.write(compute_checksum(body));
  file.write(body);
  return std::string(kModelMagic) + file.bytes();
}

std::string_view io::verify_and_get_body(std::string_view bytes) {
  if (!kModelMagic.starts_with(bytes.substr(0, kModelMagic.size()))) {
    throw Error("not a spanfit model file");
  }
  if (bytes.size() < kModelHeaderBytes) throw Error("the model file is truncated");
  io::RecordReader header(bytes.substr(kModelMagic.size()));
  const auto format = header.read_next<std::uint32_t>();
  if (format > kModelFormat) {
    throw Error(
        fmt::format("the model has format {}, newer than the format {} that this spanfit "
                    "reads; upgrade",
                    format, kModelFormat));
  }
  const auto expected_checksum = header.read_next<std::uint32_t>();
  const auto length = header.read_next<std::uint64_t>();
  const std::string_view body = bytes.substr(kModelHeaderBytes);
  if (body.size() < length) throw Error("the model file is truncated");
  if (format == 0 || body.size() > length || compute_checksum(body) != expected_checksum) {
    throw Error("the model file is damaged: it does not match its checksum");
  }
  return body;
}

void io::require_shape(bool is_valid, std::string_view field) {
  if (!is_valid) throw Error(fmt::format("the model is inconsistent: {} has a wrong shape", field));
}

void io::write_model_file(const std::filesystem::path& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

ModelFile read_model_file(const std::filesystem::path& path) {
  const io::InputFile file = io::read_file(path);
  const std::string kind = io::with_source_context(file.name, [&] {
    return io::RecordReader(io::verify_and_get_body(file.bytes)).read_next<std::string>();
  });
  return {kind, std::string(file.bytes), file.name};
}

namespace {

using io::has_shape;

bool is_consistent(const Uncertainty& uncertainty, const PlaneWaveModel& model) {
  const Index waves = model.n_waves();
  const Index tangents = std::ssize(uncertainty.owners);
  const Index width = model.is_real ? 2 : 1;
  const Index functions = width * waves + (model.is_real && model.wavenumber.empty() ? 1 : 0);
  const Index fixed = width * model.remainder.wavevectors.rows;
  std::vector<double> runs = model.wavenumber;
  const auto blocks = std::max<Index>(1, std::unique(runs.begin(), runs.end()) - runs.begin());
  const auto fits = [&](const BlockUncertainty& block) {
    const Index modes = block.remainder_map.cols;
    return has_shape(block.root, functions, functions) &&
           has_shape(block.coupling, functions, width * tangents) &&
           block.remainder_map.rows == fixed && fixed % 2 == 0 &&
           (fixed == 0 || has_shape(block.remainder_overlap, modes, functions + width * tangents));
  };
  return has_shape(uncertainty.vectors, waves, model.dim()) &&
         has_shape(uncertainty.anchors, waves, model.dim()) &&
         has_shape(uncertainty.amplitudes, waves, model.n_columns()) &&
         has_shape(uncertainty.tangents, tangents, model.dim()) &&
         uncertainty.tangent_root.rows == tangents && std::ssize(uncertainty.blocks) == blocks &&
         std::ranges::all_of(uncertainty.blocks, fits) &&
         std::ranges::all_of(uncertainty.owners, [&](Index j) { return j >= 0 && j < waves; });
}

// Predictions index these arrays without checking them.
void check_model_shapes(const PlaneWaveModel& model, const Labels& labels) {
  const auto require = io::require_shape;
  const auto per_wave = [&](const Array<Complex>& array, Index cols) {
    return array.rows == model.n_waves() && array.cols == cols;
  };
  const auto empty_or = [](const auto& list, Index size) {
    return list.empty() || std::ssize(list) == size;
  };
  const Index dim = model.dim();
  const Index columns = model.n_columns();
  require(dim > 0, "wavevectors");
  require(columns > 0 && per_wave(model.coef, columns), "coef");
  require(per_wave(model.local_coef, columns), "local_coef");
  require(per_wave(model.wavevector_stderr, dim), "wavevector_stderr");
  require(has_shape(model.amplitude_stderr, model.n_waves(), columns), "amplitude_stderr");
  require(has_shape(model.phase_stderr, model.n_waves(), columns), "phase_stderr");
  require(model.wavevector_root.rows == model.n_waves() * dim, "wavevector_root");
  const Index fixed = model.remainder.wavevectors.rows;
  require(fixed == 0 || model.remainder.wavevectors.cols == dim, "remainder");
  require(model.remainder.local_coef.rows == fixed &&
              (fixed == 0 || model.remainder.local_coef.cols == columns),
          "remainder");
  require(std::ssize(model.origin) == dim, "origin");
  require(std::ssize(model.centre) == dim, "centre");
  require(std::ssize(model.half_width) == dim, "half_width");
  require(std::ssize(model.intercept) == columns, "intercept");
  require(empty_or(model.wavenumber, columns), "wavenumber");
  require(is_consistent(model.uncertainty, model), "uncertainty");
  require(empty_or(labels.coordinates, dim), "labels.coordinates");
  require(empty_or(labels.values, columns), "labels.values");
  require(labels.keys.empty() || has_shape(labels.key_values, columns, std::ssize(labels.keys)),
          "labels.key_values");
}

}  // namespace

std::string to_bytes(const PlaneWaveModel& model, const Labels& labels) {
  check_model_shapes(model, labels);
  return io::encode_model(kPlaneWavesKind, SavedPlaneWaves{model, labels});
}

SavedPlaneWaves plane_waves_from_bytes(std::string_view bytes, std::string_view source) {
  return io::with_source_context(source, [&] {
    auto saved = io::decode_model<SavedPlaneWaves>(kPlaneWavesKind, bytes);
    check_model_shapes(saved.model, saved.labels);
    return saved;
  });
}

void save(const std::filesystem::path& path, const PlaneWaveModel& model, const Labels& labels) {
  io::write_model_file(path, to_bytes(model, labels));
}

SavedPlaneWaves load_plane_waves(const std::filesystem::path& path) {
  const io::InputFile file = io::read_file(path);
  return plane_waves_from_bytes(file.bytes, file.name);
}

}  // namespace spanfit
