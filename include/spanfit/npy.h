// NumPy's .npy files of one or two axes.
#pragma once

#include <filesystem>
#include <memory>

#include "spanfit/array.h"

#pragma GCC visibility push(default)
namespace spanfit {

/// Values together with the memory, or the mapped file, that holds them.
struct SharedValues {
  Values values;
  std::shared_ptr<const void> owner;
  bool column_axis = true;  ///< False for an array of one axis, which is seen as one column.
};

/// Reads any numeric type in either order. float64 and complex128 are mapped, not copied.
SharedValues read_npy(const std::filesystem::path& path);

/// Writes float64 or complex128, atomically. One column without `column_axis` has the shape (n,).
void write_npy(const std::filesystem::path& path, Values values, bool column_axis = true);
/// The same for an array of any `shape`, whose elements are those of `values`, row after row.
void write_npy_array(const std::filesystem::path& path, Values values,
                     const std::vector<Index>& shape);

}  // namespace spanfit
#pragma GCC visibility pop
