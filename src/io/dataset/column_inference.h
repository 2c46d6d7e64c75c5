// Infers which columns of a table are the coordinates, the values and the weights.
#pragma once

#include "io/dataset/columns.h"
#include "spanfit/dataset.h"

namespace spanfit::internal::formats {

struct SampleColumns {
  ColumnIndices coords;
  ColumnIndices values;
  ColumnIndices imag;
  ColumnIndices weight;
  ColumnIndices sigma;
  ColumnIndices frequency;
  ColumnIndices snapshot;
  ColumnIndices group;

  /// The columns that distinguish the rows of one point in a long table.
  ColumnIndices get_keys() const { return concatenate_columns({frequency, snapshot}); }
};

/// Appends a note for each inferred choice, and for each unused column.
SampleColumns infer_sample_columns(const Table& table, const SampleOptions& options,
                                   Strings& notes);

struct PositionColumns {
  ColumnIndices coords;
  ColumnIndices channel;
};

/// For the table of sensors of a recording.
PositionColumns infer_position_columns(const Table& table, const SampleOptions& options,
                                       Strings& notes);

/// The coordinates at which to evaluate a model, in the model's order.
ColumnIndices infer_point_columns(const Table& table, const Strings& coords,
                                  const Strings& model_names, Index dim);

/// The unique column with this name or, failing that, with the same role and unit.
std::optional<Index> find_key_column(const Table& table, const std::string& name);

}  // namespace spanfit::internal::formats
