// Streams tables of numbers as CSV or JSON.
#include <cmath>

#include "core/runtime/check.h"
#include "io/dataset/columns.h"
#include "io/output/json.h"
#include "spanfit/output.h"
#include "spanfit/output_file.h"

namespace spanfit::internal::formats {
namespace {

void write_csv(OutputFile& file, Strings names, View<double> points, View<double> values) {
  for (std::string& name : names) {
    if (name.find_first_of(",;") != std::string::npos) name = fmt::format("\"{}\"", name);
  }
  file.write(join_strings(names, ",") + "\n");
  fmt::memory_buffer line;
  for (Index row = 0; row < points.rows; ++row) {
    line.clear();
    for (const View<double>& part : {points, values}) {
      for (Index col = 0; col < part.cols; ++col) {
        fmt::format_to(fmt::appender(line), "{}", part(row, col));
        line.push_back(',');
      }
    }
    line[line.size() - 1] = '\n';
    file.write({line.data(), line.size()});
  }
}

// A non-finite number is null. An integer gets ".0", so that it is parsed as floating point.
void append_json_number(double number, fmt::memory_buffer& buffer) {
  if (!std::isfinite(number)) return buffer.append(std::string_view("null"));
  const std::size_t begin = buffer.size();
  fmt::format_to(fmt::appender(buffer), "{}", number);
  const std::string_view text(buffer.data() + begin, buffer.size() - begin);
  if (number == std::trunc(number) && text.find('e') == std::string_view::npos) {
    buffer.append(std::string_view(".0"));
  }
}

void write_json_row(OutputFile& file, View<double> array, Index row) {
  fmt::memory_buffer buffer;
  buffer.push_back('[');
  for (Index col = 0; col < array.cols; ++col) {
    if (col > 0) buffer.push_back(',');
    append_json_number(array(row, col), buffer);
  }
  buffer.push_back(']');
  file.write({buffer.data(), buffer.size()});
}

void write_json_rows(OutputFile& file, View<double> array) {
  file.write("[");
  for (Index row = 0; row < array.rows; ++row) {
    if (row > 0) file.write(",");
    write_json_row(file, array, row);
  }
  file.write("]");
}

}  // namespace
}  // namespace spanfit::internal::formats

namespace spanfit {

using namespace internal;
using namespace internal::formats;

void write_table(const std::filesystem::path& path, const ResultTable& table) {
  if (table.format == OutputFormat::kNpy) {
    return write_npy(path, table.values.values, table.values.column_axis);
  }
  const View<double> points = table.points.values.real;
  const View<double> values = table.values.values.real;
  require(points.rows == values.rows && points.cols + values.cols > 0,
          "the table has {} by {} points but {} by {} values", points.rows, points.cols,
          values.rows, values.cols);
  OutputFile file(path);
  if (table.format == OutputFormat::kCsv) {
    write_csv(file, table.columns, points, values);
  } else {
    file.write(fmt::format(R"({{"columns":{},"points":)", format_json_strings(table.columns)));
    write_json_rows(file, points);
    file.write(R"(,"values":)");
    write_json_rows(file, values);
    file.write("}\n");
  }
  file.commit();
}

void write_coefficients(const std::filesystem::path& path, const FunctionData& functions,
                        View<double> coef, OutputFormat format) {
  require(coef.rows == std::ssize(functions.ids), "coef has {} rows, but there are {} functions",
          coef.rows, functions.ids.size());
  if (format == OutputFormat::kNpy) return write_npy(path, coef);
  OutputFile file(path);
  if (format == OutputFormat::kCsv) {
    Strings names = {get_id_name(functions.labels)};
    for (Index col = 0; col < coef.cols; ++col) names.push_back(fmt::format("a{}", col + 1));
    write_csv(file, names, functions.ids, coef);
  } else {
    file.write(R"({"ids":)");
    write_json_row(file, {functions.ids.data(), 1, coef.rows}, 0);
    file.write(R"(,"coef":)");
    write_json_rows(file, coef);
    file.write("}\n");
  }
  file.commit();
}

}  // namespace spanfit
