// The model file that the library, the command and Python share. docs/formats.md gives its layout.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "spanfit/encoder.h"
#include "spanfit/operator.h"
#include "spanfit/plane_waves.h"

#pragma GCC visibility push(default)
namespace spanfit {

/// How the samples were presented, so that predictions can be presented in the same way.
struct Labels {
  std::vector<std::string> coordinates;  ///< Empty, or a name for each column of x.
  std::vector<std::string> values;       ///< Empty, or a name for each column of y.
  /// If a coordinate held dates, the seconds in its unit, counted from 1970-01-01 UTC. Else 0.
  double date_unit_seconds = 0.0;
  bool column_axis = false;  ///< y had two axes, even if it had one column.
  /// For a long table, the names of the key columns, such as `f_hz`. Otherwise empty.
  std::vector<std::string> keys = {};
  Array<double> key_values = {};  ///< (columns, keys)

  bool operator==(const Labels&) const = default;
};

struct SavedPlaneWaves {
  PlaneWaveModel model;
  Labels labels;
};

/// Writes atomically: on failure, an existing file is unchanged.
void save(const std::filesystem::path& path, const PlaneWaveModel& model,
          const Labels& labels = {});
/// Throws Error if the file is cut short, damaged, of a newer format or of another kind of model.
SavedPlaneWaves load_plane_waves(const std::filesystem::path& path);

/// The contents of the file that `save` writes.
std::string to_bytes(const PlaneWaveModel& model, const Labels& labels = {});
/// `source` names the bytes in messages.
SavedPlaneWaves plane_waves_from_bytes(std::string_view bytes, std::string_view source = "model");

/// In the labels, `values` name the outputs and `keys` the id column.
struct SavedEncoder {
  FunctionEncoder model;
  Labels labels;
};

/// The same functions for a function encoder.
void save(const std::filesystem::path& path, const FunctionEncoder& model,
          const Labels& labels = {});
SavedEncoder load_encoder(const std::filesystem::path& path);
std::string to_bytes(const FunctionEncoder& model, const Labels& labels = {});
SavedEncoder encoder_from_bytes(std::string_view bytes, std::string_view source = "model");

/// The labels describe the output functions.
struct SavedOperator {
  Operator model;
  Labels labels;
};

/// The same functions for an operator.
void save(const std::filesystem::path& path, const Operator& model, const Labels& labels = {});
SavedOperator load_operator(const std::filesystem::path& path);
std::string to_bytes(const Operator& model, const Labels& labels = {});
SavedOperator operator_from_bytes(std::string_view bytes, std::string_view source = "model");

/// A file with a valid checksum, for a reader that takes any kind of model.
struct ModelFile {
  std::string kind;  ///< Such as "plane_waves" or "encoder".
  std::string bytes;
  std::string source;
};

ModelFile read_model_file(const std::filesystem::path& path);

}  // namespace spanfit
#pragma GCC visibility pop
