// Samples, functions and points from files, read as the command reads them. See docs/reading.md.
//
// Each option has the name of a flag of the command. Notes and errors use the flag's spelling:
// `--snapshot-column` is the option `snapshot_column`. A column is selected by its name, or by its
// number counted from 1. The path "-" is standard input.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spanfit/helmholtz_file.h"
#include "spanfit/model_file.h"
#include "spanfit/ranks.h"
#include "spanfit/recording.h"
#include "spanfit/table.h"

#pragma GCC visibility push(default)
namespace spanfit {

/// Columns that are not selected are inferred from the header.
struct SampleOptions {
  std::vector<std::string> coords = {};
  std::vector<std::string> values = {};
  std::vector<std::string> imag = {};  ///< The imaginary part of each of `values`.
  std::vector<std::string> weight = {};
  std::vector<std::string> sigma = {};  ///< Standard deviations: the weight is 1/sigma².
  std::vector<std::string> frequency_column = {};
  std::vector<std::string> snapshot_column = {};
  std::vector<std::string> group = {};  ///< Rows that differ in these columns are separate groups.
  std::vector<std::string> ignore = {};
  /// Row filters such as "x=0,y=0" or "f_hz=500:2000". A row must match one of `keep`, if there are
  /// any, and none of `drop`.
  std::vector<std::string> keep = {};
  std::vector<std::string> drop = {};
  double time_unit = 1.0;  ///< The unit in which dates are counted, in seconds.
  /// A .npy file of values. The input is then a .npy file of coordinates.
  std::filesystem::path values_file = {};
  std::filesystem::path weight_file = {};  ///< A .npy file of weights. Requires `values_file`.
  std::filesystem::path positions = {};    ///< A table of sensors. The input is then a recording.
  /// The wave speed, if known. It sets the defaults of `recording`, and is passed on to the fit.
  std::optional<double> speed = {};
  /// Its `speed`, `channels` and `channel_count` are set by the reader.
  RecordingOptions recording = {};
  TableOptions table = {};
};

/// The values of the `group` columns that identify a group. Empty if the rows are not grouped.
struct GroupKey {
  std::vector<std::string> names;
  std::vector<double> values;
};

/// For example "site=1, trial=2".
std::string to_string(const GroupKey& key, std::string_view separator = ", ");

/// The input of one fit. A long table is pivoted to one row for each point, and one column of `y`
/// for each frequency and snapshot. The arrays may be views of a memory-mapped .npy file.
struct SampleData {
  SharedValues x;                 ///< (n, dim), real.
  SharedValues y;                 ///< (n, columns)
  SharedValues weight;            ///< (n, 1), or empty.
  std::vector<double> frequency;  ///< (columns), in Hz. Empty if the input has none.
  std::optional<double> speed;    ///< From SampleOptions.
  bool is_recording = false;
  Labels labels;
  GroupKey group;
};

struct Dataset {
  std::vector<SampleData> groups;  ///< In ascending order of key. Exactly one without `group`.
  std::vector<std::string> notes;  ///< What was inferred or skipped.
};

/// Reads a table, a .npy array or a recording. Several paths are shards of one table. With `ranks`,
/// every rank passes all paths, reads a contiguous range of them, and gets the notes of all.
Dataset read_samples(const std::vector<std::filesystem::path>& paths,
                     const SampleOptions& options = {}, Ranks* ranks = nullptr);

/// Calls `fit_plane_waves` as `spanfit fit` does: with the frequencies and speed of `samples` and,
/// for a recording, kFramingError as the default `model_error`. Appends new notes to `notes`.
SavedPlaneWaves fit_samples(const SampleData& samples, PlaneWaveOptions options = {},
                            std::vector<std::string>* notes = nullptr, Ranks* ranks = nullptr);

enum class FunctionLayout {
  kLong,     ///< A row for each sample: the function's id, coordinates and values.
  kColumns,  ///< Coordinates, and a column for each function.
  kRows,     ///< A row for each function.
};

struct FunctionOptions {
  /// Unset: kRows for a .npy file or with `points`, else kLong.
  std::optional<FunctionLayout> layout = {};
  std::filesystem::path points = {};  ///< The grid, for kRows.
  std::vector<std::string> id = {};
  std::vector<std::string> coords = {};
  std::vector<std::string> values = {};
  std::vector<std::string> weight = {};
  std::vector<std::string> ignore = {};
  TableOptions table = {};
};

/// Owns the arrays of a `Functions`, which documents their shapes.
struct FunctionData {
  SharedValues x;
  SharedValues values;
  SharedValues weight;
  std::vector<Index> offsets;
  std::vector<double> ids;  ///< 1, 2, 3, ... if the file has none.
  Labels labels;
  std::vector<std::string> notes;

  Functions get_functions() const {
    return {x.values.real, values.values.real, offsets, weight.values.real};
  }
};

/// Columns are looked up first by the labels of `encoder`, if there is one. Several paths are
/// shards of functions on one grid, and are distributed over `ranks` as in `read_samples`.
FunctionData read_functions(const std::vector<std::filesystem::path>& paths,
                            const FunctionOptions& options = {},
                            const SavedEncoder* encoder = nullptr, Ranks* ranks = nullptr);

/// Coefficients of functions, as `write_coefficients` writes them.
struct CoefficientData {
  SharedValues coef;  ///< (functions, n_basis)
  std::vector<double> ids;
  std::string id_name;
};

CoefficientData read_coefficients(const std::filesystem::path& path, const SavedEncoder& encoder);

struct PointOptions {
  std::vector<std::string> coords = {};  ///< In the model's order.
  /// For a model of a long table: whether to use the frequency and snapshot columns of the points.
  bool match_keys = true;
  TableOptions table = {};
};

/// Points at which to evaluate a model.
struct PointData {
  SharedValues x;  ///< (n, dim), with a row for each row of `table`.
  Table table;
  /// For each of the model's `labels.keys`, the column of `table` that holds it, if any.
  std::vector<std::optional<Index>> key_columns;
  std::vector<std::string> notes;
};

/// Finds the model's coordinates. A missing coordinate is NaN, or for an encoder an Error.
PointData read_points(const std::filesystem::path& path, const SavedPlaneWaves& saved,
                      const PointOptions& options = {});
PointData read_points(const std::filesystem::path& path, const SavedHelmholtz& saved,
                      const PointOptions& options = {});
PointData read_points(const std::filesystem::path& path, const SavedEncoder& saved,
                      const PointOptions& options = {});

/// Compares case-insensitively. `extension` includes the dot.
bool has_extension(const std::filesystem::path& path, std::string_view extension);

}  // namespace spanfit
#pragma GCC visibility pop
