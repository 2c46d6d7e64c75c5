// Filtering, copying and deduplicating rows.
#pragma once

#include "io/dataset/columns.h"

namespace spanfit::internal::formats {

/// The rows that pass the filters of SampleOptions. Throws Error if a filter matches no row.
RowIndices filter_rows(const Table& table, const Strings& keep, const Strings& drop);

/// A copy of these rows, whose messages still name the lines of the file.
Table make_subtable(const Table& table, const RowIndices& rows);

/// All rows except `skipped_rows`, which is sorted.
RowIndices list_remaining_rows(const Table& table, const RowIndices& skipped_rows);

/// The rows with a missing value in one of `columns`. Appends their count to `notes`.
RowIndices find_skipped_rows(const Table& table, const ColumnIndices& columns, Strings& notes);
/// The table without the rows of `find_skipped_rows`.
Table drop_incomplete_rows(const Table& table, const ColumnIndices& columns, Strings& notes);

/// The rows that contain no NaN.
RowIndices find_complete_rows(Values values);
SharedValues copy_selected_rows(Values values, const RowIndices& rows);

struct UniqueRows {
  Array<double> values;  ///< In lexicographic order, so that the order in a file has no effect.
  RowIndices inverse;    ///< For each row of the input, its row in `values`.
};

UniqueRows find_unique_rows(View<double> array);

/// For example "x=0, y=0.5".
std::string format_row(const Strings& names, View<double> values, Index row,
                       std::string_view separator = ", ");

}  // namespace spanfit::internal::formats
