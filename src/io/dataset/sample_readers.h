// Reads the samples of one table, one pair of arrays or one recording.
#pragma once

#include "io/dataset/rows.h"
#include "spanfit/dataset.h"

namespace spanfit::internal::formats {

Dataset read_table_samples(const std::filesystem::path& path, const SampleOptions& options);
Dataset read_array_samples(const std::filesystem::path& path, const SampleOptions& options);
Dataset read_recording_samples(const std::filesystem::path& path, const SampleOptions& options);

/// Returns `function()`. Prefixes the message of its Error with the group, if there is one.
template <class Function>
auto with_group_context(const GroupKey& group, Function function) {
  try {
    return function();
  } catch (const Error& error) {
    if (group.names.empty()) throw;
    throw Error("group " + spanfit::to_string(group) + ": " + error.what());
  }
}

}  // namespace spanfit::internal::formats
