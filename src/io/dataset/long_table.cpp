#include "io/dataset/long_table.h"

#include "core/runtime/check.h"
#include "io/dataset/rows.h"
#include "spanfit/column_name.h"

namespace spanfit::internal::formats {
namespace {

constexpr Index kNoSample = -1;

double get_hertz_per_unit(const Table& table, Index column) {
  const std::string& name = table.columns[column].name;
  // Units are parsed in lower case, which would confuse MHz with mHz.
  if (name.find("MHz") != std::string::npos) return 1e6;
  const std::string unit = interpret_column_name(name).unit;
  if (unit == "khz") return 1e3;
  if (unit == "ghz") return 1e9;
  require(unit.empty() || unit == "hz" || unit == "1/s",
          "{}: column {} must be in Hz, kHz, MHz or GHz", table.source, name);
  return 1;
}

// The first column of `keys` holds the frequencies, in ascending order.
std::vector<double> convert_to_hertz(const Table& table, Index column, const Array<double>& keys) {
  require(keys(0) > 0, "{0}: {1} must be positive; exclude the other rows with --drop '{1}=:0'",
          table.source, table.label(column));
  const double scale = get_hertz_per_unit(table, column);
  std::vector<double> frequency(keys.rows);
  for (Index key = 0; key < keys.rows; ++key) frequency[key] = scale * keys(key);
  return frequency;
}

// Maps each (point, key) pair to its sample. Throws Error if a pair is missing or duplicated.
class PivotIndex {
 public:
  PivotIndex(const Table& table, const SampleColumns& columns, const RowIndices& skipped_rows,
             View<double> x, const UniqueRows& keys)
      : table_(table),
        columns_(columns),
        skipped_rows_(skipped_rows),
        points_(find_unique_rows(x)),
        keys_(keys) {
    // The index grows one point at a time, so a sparse table fails before it uses much memory.
    std::vector<RowIndices> samples_by_point(points_.values.rows);
    for (Index sample = 0; sample < x.rows; ++sample) {
      samples_by_point[points_.inverse[sample]].push_back(sample);
    }
    samples_.cols = keys.values.rows;
    for (const RowIndices& samples : samples_by_point) add_point(samples);
  }

  const Array<double>& get_points() const { return points_.values; }

  template <class T, class Source>
  SharedValues gather_values(Source source) const {
    Array<T> values(samples_.rows, samples_.cols);
    for (std::size_t i = 0; i < values.data.size(); ++i) values.data[i] = source(samples_.data[i]);
    return make_shared_values(std::move(values));
  }

  SharedValues gather_weights(View<double> sample_weights) const {
    Array<double> weights(samples_.rows, 1);
    for (Index point = 0; point < samples_.rows; ++point) {
      weights(point) = sample_weights(samples_(point));
      for (Index key = 1; key < samples_.cols; ++key) {
        if (sample_weights(samples_(point, key)) == weights(point)) continue;
        throw Error(
            fmt::format("{}: a point has one weight for all its frequencies and snapshots, but "
                        "this differs from {}; --ignore the column, or use --group",
                        locate_sample(samples_(point, key)), locate_sample(samples_(point))));
      }
    }
    return make_shared_values(std::move(weights));
  }

 private:
  void add_point(const RowIndices& samples) {
    const Index point = samples_.rows++;
    samples_.data.resize(samples_.rows * samples_.cols, kNoSample);
    for (const Index sample : samples) {
      const Index key = keys_.inverse[sample];
      Index& entry = samples_(point, key);
      if (entry != kNoSample) {
        throw Error(
            fmt::format("{}: {} was given before, at {}; distinguish duplicates with a snapshot "
                        "column, or with --group",
                        locate_sample(sample), format_entry(point, key), locate_sample(entry)));
      }
      entry = sample;
    }
    for (Index key = 0; key < samples_.cols; ++key) {
      if (samples_(point, key) != kNoSample) continue;
      throw Error(fmt::format(
          "{}: there is no value for {}. Every point needs every {}; exclude one of them with "
          "--drop, or fit each separately with --group",
          table_.source, format_entry(point, key),
          join_column_labels(table_, columns_.get_keys(), " and ")));
    }
  }

  std::string locate_sample(Index sample) const {
    return table_.locate(list_remaining_rows(table_, skipped_rows_)[sample]);
  }

  std::string format_entry(Index point, Index key) const {
    return fmt::format(
        "{} at {}", format_row(get_column_labels(table_, columns_.get_keys()), keys_.values, key),
        format_row(get_column_labels(table_, columns_.coords), points_.values, point));
  }

  const Table& table_;
  const SampleColumns& columns_;
  const RowIndices& skipped_rows_;
  UniqueRows points_;
  const UniqueRows& keys_;
  Array<Index> samples_;  // (points, keys)
};

}  // namespace

void pivot_long_table(const Table& table, const SampleColumns& columns,
                      const RowIndices& skipped_rows, SampleData& samples) {
  const ColumnIndices key_columns = columns.get_keys();
  if (key_columns.empty()) return;
  const UniqueRows keys =
      find_unique_rows(extract_real(table, key_columns, skipped_rows).values.real);
  SPANFIT_ASSERT(std::ssize(keys.inverse) == samples.x.values.rows());
  if (keys.values.empty()) return;
  const std::size_t value_count = columns.values.size();
  require(value_count == 1 || keys.values.rows == 1,
          "{}: a table with several values of {} must have one column of values", table.source,
          join_column_labels(table, key_columns, " or "));
  if (!columns.frequency.empty()) {
    samples.frequency = convert_to_hertz(table, columns.frequency[0], keys.values);
    if (value_count > 1) samples.frequency = std::vector(value_count, samples.frequency[0]);
  }
  if (value_count > 1) return;
  samples.labels.keys = get_column_labels(table, key_columns);
  samples.labels.key_values = keys.values;
  if (keys.values.rows == 1) return;

  const PivotIndex index(table, columns, skipped_rows, samples.x.values.real, keys);
  const Values y = samples.y.values;
  samples.y =
      y.is_complex() ? index.gather_values<Complex>(y) : index.gather_values<double>(y.real);
  if (samples.weight.owner) samples.weight = index.gather_weights(samples.weight.values.real);
  samples.x = make_shared_values(index.get_points());
  samples.labels.values.clear();
}

}  // namespace spanfit::internal::formats
