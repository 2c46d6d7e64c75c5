#include "io/dataset/shards.h"

#include <cmath>
#include <span>

#include "core/runtime/check.h"
#include "io/dataset/function_table.h"
#include "io/dataset/sample_readers.h"

namespace spanfit::internal::formats {
namespace {

/// The properties that all shards must have in common, as text.
struct ShardSchema {
  std::string path;
  std::string shape;     ///< Quoted in messages.
  std::string metadata;  ///< Only compared.
};

std::string serialize_array(View<double> array) {
  std::string text;
  for (Index row = 0; row < array.rows; ++row) {
    for (Index col = 0; col < array.cols; ++col) text += fmt::format("{} ", array(row, col));
  }
  return text;
}

std::string serialize_labels(const Labels& labels) {
  return fmt::format("{};{};{};{};{}", join_strings(labels.coordinates),
                     join_strings(labels.values), join_strings(labels.keys),
                     labels.date_unit_seconds, serialize_array(labels.key_values));
}

// Ranks::combine for lists of strings.
Strings combine_strings(Ranks* ranks, const Strings& local, const Ranks::Merge& merge) {
  if (!ranks) return local;
  std::string message;
  for (const std::string& item : local) message.append(item).push_back('\0');
  return split_string(ranks->combine(message, merge), '\0');
}

// Compares this rank's shards with the first shard of rank 0.
void require_equal_schemas(Ranks* ranks, const std::vector<ShardSchema>& schemas,
                           std::string_view metadata_description) {
  const Strings fields =
      combine_strings(ranks, {schemas[0].path, schemas[0].shape, schemas[0].metadata},
                      [](std::string&, const std::string&) {});
  const ShardSchema first{fields.at(0), fields.at(1), fields.at(2)};
  for (const ShardSchema& schema : schemas) {
    require(schema.shape == first.shape, "{} has {}, but {} has {}", schema.path, schema.shape,
            first.path, first.shape);
    require(schema.metadata == first.metadata, "{} and {} differ in their {}", schema.path,
            first.path, metadata_description);
  }
}

Strings gather_unique_notes(Ranks* ranks, const Strings& local_notes) {
  const auto concatenate = [](std::string& earlier, const std::string& later) { earlier += later; };
  Strings notes;
  for (const std::string& note : combine_strings(ranks, local_notes, concatenate)) {
    append_if_absent(note, notes);
  }
  return notes;
}

// Each rank reads a contiguous range of shards, which preserves the order of the rows.
std::span<const std::filesystem::path> select_local_shards(
    std::span<const std::filesystem::path> paths, const Ranks* ranks) {
  if (!ranks) return paths;
  const Index count = std::ssize(paths);
  require(count >= ranks->size(),
          "there are {} ranks but only {} shard(s); split the data further or start fewer ranks",
          ranks->size(), count);
  const Index begin = count * ranks->rank() / ranks->size();
  const Index end = count * (ranks->rank() + 1) / ranks->size();
  return paths.subspan(begin, end - begin);
}

// The fit checks this too, but cannot name the file.
void require_no_infinity(const std::filesystem::path& path, Values values) {
  bool has_infinity = false;
  for (const View<double>& part : {values.real, values.imag}) {
    for (Index row = 0; row < part.rows; ++row) {
      for (Index col = 0; col < part.cols; ++col) has_infinity |= std::isinf(part(row, col));
    }
  }
  require(!has_infinity, "{} contains an infinity; use NaN for a missing value", path.string());
}

// Concatenates along the rows. A single array is not copied, so it stays memory-mapped.
SharedValues stack_arrays(const std::vector<SharedValues>& arrays) {
  const SharedValues& first = arrays[0];
  if (arrays.size() == 1 || !first.owner) return first;
  const Index column_count = first.values.cols();
  const bool is_complex = first.values.is_complex();
  Index row_count = 0;
  for (const SharedValues& array : arrays) row_count += array.values.rows();
  const auto cells = std::make_shared<std::vector<double>>();
  cells->reserve(row_count * column_count * (is_complex ? 2 : 1));
  for (const SharedValues& array : arrays) {
    const Values values = array.values;
    SPANFIT_ASSERT(values.cols() == column_count && values.is_complex() == is_complex);
    for (Index row = 0; row < values.rows(); ++row) {
      for (Index col = 0; col < column_count; ++col) {
        cells->push_back(values.real(row, col));
        if (is_complex) cells->push_back(values.imag(row, col));
      }
    }
  }
  if (!is_complex) return {View<double>(cells->data(), row_count, column_count), cells};
  return {View<Complex>(reinterpret_cast<const Complex*>(cells->data()), row_count, column_count),
          cells};
}

ShardSchema make_schema(const std::filesystem::path& path, const SampleData& shard) {
  return {path.string(),
          fmt::format("{} coordinate(s), {} {} value(s) and {}", shard.x.values.cols(),
                      shard.y.values.cols(), shard.y.values.is_complex() ? "complex" : "real",
                      shard.weight.owner ? "weights" : "no weights"),
          serialize_labels(shard.labels)};
}

ShardSchema make_schema(const std::filesystem::path& path, const FunctionData& shard) {
  return {path.string(),
          fmt::format("{} points in {}D and {} output(s)", shard.x.values.rows(),
                      shard.x.values.cols(), shard.get_functions().outputs()),
          serialize_labels(shard.labels) + serialize_array(shard.x.values.real) +
              serialize_array(shard.weight.values.real)};
}

}  // namespace

Dataset read_sample_shards(const std::vector<std::filesystem::path>& paths,
                           const SampleOptions& options, Ranks* ranks) {
  require(options.group.empty(), "--group is not supported with shards");
  require(options.positions.empty(), "--positions is not supported with shards");
  require(options.values_file.empty(), "values_file is not supported with shards");
  Dataset dataset;
  std::vector<SharedValues> x;
  std::vector<SharedValues> y;
  std::vector<SharedValues> weight;
  std::vector<ShardSchema> schemas;
  Strings notes;
  for (const std::filesystem::path& path : select_local_shards(paths, ranks)) {
    dataset = read_table_samples(path, options);
    const SampleData& shard = dataset.groups[0];
    for (const SharedValues* array : {&shard.x, &shard.y, &shard.weight}) {
      require_no_infinity(path, array->values);
    }
    x.push_back(shard.x);
    y.push_back(shard.y);
    weight.push_back(shard.weight);
    schemas.push_back(make_schema(path, shard));
    append_strings(dataset.notes, notes);
  }
  // Equal schemas make the labels and frequencies of the last shard those of all.
  require_equal_schemas(ranks, schemas, "column names, frequencies or snapshots");
  dataset.notes = gather_unique_notes(ranks, notes);
  dataset.groups[0].x = stack_arrays(x);
  dataset.groups[0].y = stack_arrays(y);
  dataset.groups[0].weight = stack_arrays(weight);
  return dataset;
}

FunctionData read_function_shards(const std::vector<std::filesystem::path>& paths,
                                  const FunctionOptions& options, const SavedEncoder* encoder,
                                  Ranks* ranks) {
  FunctionData functions;
  std::vector<SharedValues> values;
  std::vector<ShardSchema> schemas;
  Strings notes;
  for (const std::filesystem::path& path : select_local_shards(paths, ranks)) {
    functions = read_function_table(path, options, encoder);
    require_no_infinity(path, functions.values.values);
    require(functions.offsets.empty(), "{}: the functions of shards must share one grid",
            path.string());
    values.push_back(functions.values);
    schemas.push_back(make_schema(path, functions));
    append_strings(functions.notes, notes);
  }
  // Equal schemas make the grid, weights and labels of the last shard those of all.
  require_equal_schemas(ranks, schemas, "points, weights or column names");
  functions.notes = gather_unique_notes(ranks, notes);
  functions.values = stack_arrays(values);
  functions.ids = make_sequential_ids(functions.values.values.rows());
  return functions;
}

}  // namespace spanfit::internal::formats
