// The tables, grids and JSON that the command writes. See docs/reading.md.
// Files are written atomically, and the path "-" is standard output.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "spanfit/dataset.h"

#pragma GCC visibility push(default)
namespace spanfit {

enum class OutputFormat { kCsv, kJson, kNpy };

/// A model's values at points. Each row of CSV is a row of `points` and then one of `values`.
struct ResultTable {
  std::vector<std::string> columns;  ///< The names of the columns of `points`, then of `values`.
  SharedValues points;               ///< Coordinates, preceded by any keys or ids.
  SharedValues values;               ///< Real and imaginary parts are separate columns.
  std::vector<std::string> notes;
  /// For kNpy, `columns` and `points` are empty, and `values` is the array, which may be complex.
  OutputFormat format = OutputFormat::kCsv;
};

struct PredictionOptions {
  OutputFormat format = OutputFormat::kCsv;
  bool standard_errors = false;  ///< The flag --stderr.
  bool gradient = false;
  Execution execution = {};
};

/// The output of `spanfit predict`. A row with a missing coordinate gets NaN.
ResultTable tabulate_predictions(const SavedPlaneWaves& saved, const PointData& points,
                                 const PredictionOptions& options = {});
ResultTable tabulate_predictions(const SavedHelmholtz& saved, const PointData& points,
                                 const PredictionOptions& options = {});

struct DecodeOptions {
  OutputFormat format = OutputFormat::kCsv;
  /// Differentiates along this coordinate: its name, or its number counted from 1.
  std::string derivative = {};
  Execution execution = {};
};

/// The output of `spanfit decode`. If the points have the id column, each row is decoded for its
/// own function. Otherwise every function is decoded at every point.
ResultTable tabulate_functions(const SavedEncoder& saved, const CoefficientData& coefficients,
                               const PointData& points, const DecodeOptions& options = {});

void write_table(const std::filesystem::path& path, const ResultTable& table);

/// The output of `spanfit encode`. `coef` has a row for each of `functions`.
void write_coefficients(const std::filesystem::path& path, const FunctionData& functions,
                        View<double> coef, OutputFormat format = OutputFormat::kCsv);

struct GridOptions {
  /// Points along each axis, including both ends: one count for all axes, or one for each.
  /// Empty: 201 in 2D, and 51 in 3D.
  std::vector<Index> size = {};
  std::vector<double> low = {};  ///< Empty, along with `high`: the solution's bounding box.
  std::vector<double> high = {};
  bool scattered = false;  ///< Subtract the incident waves.
};

/// Expands `size` to one count for each of `dim` axes. Throws an Error that starts with
/// `option_name` if the counts are invalid or the grid is too large.
std::vector<Index> resolve_grid_size(std::vector<Index> size, Index dim,
                                     const std::string& option_name);

/// Writes .npy or VTK, according to the extension. Points outside the domain are NaN.
void write_grid(const std::filesystem::path& path, const HelmholtzSolution& solution,
                GridOptions grid = {}, const Execution& execution = {});

struct GroupFit {
  SavedPlaneWaves saved;
  GroupKey group;
  std::string model_file;  ///< Empty if the model is not saved.
};

/// What `fit`, `fit --group`, `learn` and `solve` print with --json.
std::string format_json(const SavedPlaneWaves& saved,
                        const std::vector<std::string>& input_notes = {});
std::string format_json(const std::vector<GroupFit>& fits,
                        const std::vector<std::string>& input_notes = {});
std::string format_json(const SavedEncoder& saved,
                        const std::vector<std::string>& input_notes = {});
std::string format_json(const HelmholtzSolution& solution);

}  // namespace spanfit
#pragma GCC visibility pop
