#include "io/dataset/sample_readers.h"

#include <algorithm>
#include <iterator>

#include "core/runtime/check.h"
#include "io/dataset/column_inference.h"
#include "io/dataset/long_table.h"

namespace spanfit::internal::formats {
namespace {

// The fit checks the weights too, but cannot name the line.
void check_weight_columns(const Table& table, const SampleColumns& columns) {
  const View<double> cells = table.cells.values.real;
  for (Index row = 0; row < cells.rows; ++row) {
    if (!columns.weight.empty() && cells(row, columns.weight[0]) < 0) {
      throw Error(fmt::format("{}: the weight is negative", table.locate(row)));
    }
    if (!columns.sigma.empty() && cells(row, columns.sigma[0]) <= 0) {
      throw Error(fmt::format("{}: sigma must be positive", table.locate(row)));
    }
  }
}

SharedValues extract_weights(const Table& table, const SampleColumns& columns,
                             const RowIndices& skipped_rows) {
  if (columns.sigma.empty()) return extract_real(table, columns.weight, skipped_rows);
  const SharedValues cells = extract_real(table, columns.sigma, skipped_rows);
  const View<double> sigma = cells.values.real;
  Array<double> weights(sigma.rows, 1);
  for (Index row = 0; row < sigma.rows; ++row) weights(row) = 1 / (sigma(row) * sigma(row));
  return make_shared_values(std::move(weights));
}

SharedValues extract_values(const Table& table, const SampleColumns& columns,
                            const RowIndices& skipped_rows) {
  if (columns.imag.empty()) return table.take(columns.values, skipped_rows);
  const SharedValues real = extract_real(table, columns.values, skipped_rows);
  const SharedValues imag = extract_real(table, columns.imag, skipped_rows);
  return {Values(real.values.real, imag.values.real),
          std::make_shared<std::pair<SharedValues, SharedValues>>(real, imag)};
}

SampleData extract_samples(const Table& table, const SampleColumns& columns, double time_unit,
                           Strings& notes) {
  const RowIndices skipped_rows =
      find_skipped_rows(table,
                        concatenate_columns({columns.coords, columns.values, columns.imag,
                                             columns.weight, columns.sigma, columns.get_keys()}),
                        notes);
  require(!has_date_column(table, columns.values),
          "{}: the values are dates; give --coords and --values", table.source);
  check_weight_columns(table, columns);

  SampleData samples;
  samples.x = extract_real(table, columns.coords, skipped_rows, time_unit);
  samples.y = extract_values(table, columns, skipped_rows);
  samples.weight = extract_weights(table, columns, skipped_rows);
  samples.labels.coordinates = get_column_names(table, columns.coords);
  samples.labels.values = get_column_names(table, columns.values);
  if (has_date_column(table, columns.coords)) samples.labels.date_unit_seconds = time_unit;
  pivot_long_table(table, columns, skipped_rows, samples);
  return samples;
}

std::vector<SampleData> extract_groups(const Table& full_table, const SampleColumns& columns,
                                       double time_unit, Strings& notes) {
  const Table table = drop_incomplete_rows(full_table, columns.group, notes);
  const UniqueRows keys = find_unique_rows(extract_real(table, columns.group).values.real);
  std::vector<RowIndices> rows_by_group(keys.values.rows);
  for (Index row = 0; row < table.rows(); ++row) rows_by_group[keys.inverse[row]].push_back(row);
  std::vector<SampleData> groups(keys.values.rows);
  for (Index index = 0; index < keys.values.rows; ++index) {
    const double* values = &keys.values(index);
    const GroupKey key{get_column_labels(table, columns.group),
                       {values, values + keys.values.cols}};
    groups[index] = with_group_context(key, [&] {
      return extract_samples(make_subtable(table, rows_by_group[index]), columns, time_unit, notes);
    });
    groups[index].group = key;
  }
  return groups;
}

SharedValues read_real_npy(const std::filesystem::path& path) {
  SharedValues array = read_npy(path);
  require(!array.values.is_complex(), "{}: coordinates and weights must be real", path.string());
  return array;
}

// Arrays of different lengths are left unchanged, for the fit to reject.
void drop_missing_samples(SampleData& samples, Strings& notes) {
  const Index row_count = samples.x.values.rows();
  if (samples.y.values.rows() != row_count) return;
  if (samples.weight.owner && samples.weight.values.rows() != row_count) return;
  const RowIndices x_rows = find_complete_rows(samples.x.values);
  const RowIndices y_rows = find_complete_rows(samples.y.values);
  if (std::ssize(x_rows) == row_count && std::ssize(y_rows) == row_count) return;
  RowIndices rows;
  std::set_intersection(x_rows.begin(), x_rows.end(), y_rows.begin(), y_rows.end(),
                        std::back_inserter(rows));
  require(!rows.empty(), "every row of the arrays contains a NaN");
  notes.push_back(
      fmt::format("skipped {} row(s) with a missing value", row_count - std::ssize(rows)));
  for (SharedValues* array : {&samples.x, &samples.y, &samples.weight}) {
    if (array->owner) *array = copy_selected_rows(array->values, rows);
  }
}

// The zero-based channel of each row: from the channel column if there is one, else the row index.
RowIndices get_channel_indices(const Table& table, const ColumnIndices& channel_column) {
  if (channel_column.empty()) return list_remaining_rows(table, {});
  const UniqueRows channels = find_unique_rows(extract_real(table, channel_column).values.real);
  const std::vector<double>& sorted = channels.values.data;
  require(std::ssize(sorted) == table.rows() && sorted.back() - sorted.front() == table.rows() - 1,
          "{}: column {} must number the channels consecutively, each once", table.source,
          table.label(channel_column[0]));
  return channels.inverse;
}

// Moves the values and frequencies of `spectra` into `samples`, and labels the columns.
void set_spectra(Spectra spectra, SampleData& samples, Strings& notes) {
  Array<double> keys(spectra.values.cols, 2);
  for (Index col = 0; col < keys.rows; ++col) {
    keys(col, 0) = spectra.frequency[col];
    keys(col, 1) = spectra.time[col];
  }
  const Index frame_count = find_unique_rows(spectra.time).values.rows;
  notes.push_back(
      fmt::format("fitting the {} strongest peak(s) between {:g} and {:g} Hz, in {} frame(s) of {} "
                  "samples; directions point towards the sources",
                  keys.rows / frame_count, spectra.frequency_range.first,
                  spectra.frequency_range.second, frame_count, spectra.frame_length));
  samples.y = make_shared_values(std::move(spectra.values));
  samples.frequency = std::move(spectra.frequency);
  samples.labels.keys = {"f_hz", "snapshot"};
  samples.labels.key_values = std::move(keys);
}

}  // namespace

Dataset read_table_samples(const std::filesystem::path& path, const SampleOptions& options) {
  require(!has_extension(path, ".wav"), "{}: a recording needs --positions, a table of its sensors",
          path.string());
  Table table = read_table(path, options.table);
  Dataset dataset{{}, table.notes};
  if (!options.keep.empty() || !options.drop.empty()) {
    table = make_subtable(table, filter_rows(table, options.keep, options.drop));
  }
  const SampleColumns columns = infer_sample_columns(table, options, dataset.notes);
  if (columns.group.empty()) {
    dataset.groups.resize(1);
    dataset.groups[0] = extract_samples(table, columns, options.time_unit, dataset.notes);
  } else {
    dataset.groups = extract_groups(table, columns, options.time_unit, dataset.notes);
  }
  return dataset;
}

Dataset read_array_samples(const std::filesystem::path& path, const SampleOptions& options) {
  Dataset dataset{std::vector<SampleData>(1), {}};
  SampleData& samples = dataset.groups[0];
  samples.x = read_real_npy(path);
  samples.y = read_npy(options.values_file);
  if (!options.weight_file.empty()) samples.weight = read_real_npy(options.weight_file);
  samples.labels.column_axis = samples.y.column_axis;
  drop_missing_samples(samples, dataset.notes);
  return dataset;
}

Dataset read_recording_samples(const std::filesystem::path& path, const SampleOptions& options) {
  const Table table = read_table(options.positions, options.table);
  Dataset dataset{std::vector<SampleData>(1), table.notes};
  const PositionColumns columns = infer_position_columns(table, options, dataset.notes);
  const RowIndices incomplete_rows =
      table.incomplete_rows(concatenate_columns({columns.coords, columns.channel}));
  if (!incomplete_rows.empty()) {
    throw Error(fmt::format("{}: a cell is missing", table.locate(incomplete_rows[0])));
  }
  const RowIndices channels = get_channel_indices(table, columns.channel);
  const RowIndices rows = filter_rows(table, options.keep, options.drop);
  RecordingOptions recording = options.recording;
  recording.speed = options.speed;
  recording.channel_count = table.rows();
  recording.channels.clear();
  for (const Index row : rows) recording.channels.push_back(channels[row]);

  SampleData& samples = dataset.groups[0];
  samples.is_recording = true;
  samples.x = extract_real(make_subtable(table, rows), columns.coords);
  samples.labels.coordinates = get_column_names(table, columns.coords);
  set_spectra(read_recording(path, samples.x.values.real, recording), samples, dataset.notes);
  return dataset;
}

}  // namespace spanfit::internal::formats
