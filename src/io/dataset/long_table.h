// Pivots a long table, which has a row for each point, frequency and snapshot.
#pragma once

#include "io/dataset/column_inference.h"

namespace spanfit::internal::formats {

/// On entry, `samples` has a row for each row of `table` that is not in `skipped_rows`. On return
/// it has a row for each point, and a column of y for each key. Does nothing if there are no keys.
void pivot_long_table(const Table& table, const SampleColumns& columns,
                      const RowIndices& skipped_rows, SampleData& samples);

}  // namespace spanfit::internal::formats
