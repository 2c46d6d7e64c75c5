#include "spanfit/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "io/file/large_array.h"
#include "io/table/npy_bytes.h"
#include "spanfit/error.h"
#include "spanfit/output_file.h"

namespace spanfit {

using namespace internal;

namespace {

static_assert(std::endian::native == std::endian::little);

struct NpyHeader {
  std::string_view type;  // Such as "<f8".
  bool fortran_order = false;
  std::vector<Index> shape;
  std::string_view data;
};

template <class T>
double read_as(const char* bytes) {
  T number;
  std::memcpy(&number, bytes, sizeof number);
  return static_cast<double>(number);
}

// IEEE binary16: a sign, 5 bits of exponent biased by 15, and 10 bits of fraction.
double read_half(const char* bytes) {
  const auto bits = static_cast<int>(read_as<std::uint16_t>(bytes));
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  double size = std::ldexp(fraction + (exponent > 0 ? 1024 : 0), std::max(exponent, 1) - 25);
  if (exponent == 31) size = fraction == 0 ? HUGE_VAL : std::nan("");
  return (bits >> 15) != 0 ? -size : size;
}

struct NpyType {
  double (*read)(const char*);
  Index part_bytes;
  Index parts = 1;
};

template <class T>
NpyType make_npy_type(Index parts = 1) {
  return {read_as<T>, sizeof(T), parts};
}

NpyType find_npy_type(std::string_view code) {
  static const std::map<std::string_view, NpyType> types = {
      {"b1", make_npy_type<std::uint8_t>()},  {"i1", make_npy_type<std::int8_t>()},
      {"i2", make_npy_type<std::int16_t>()},  {"i4", make_npy_type<std::int32_t>()},
      {"i8", make_npy_type<std::int64_t>()},  {"u1", make_npy_type<std::uint8_t>()},
      {"u2", make_npy_type<std::uint16_t>()}, {"u4", make_npy_type<std::uint32_t>()},
      {"u8", make_npy_type<std::uint64_t>()}, {"f2", {read_half, 2}},
      {"f4", make_npy_type<float>()},         {"f8", make_npy_type<double>()},
      {"f16", make_npy_type<long double>()},  {"c8", make_npy_type<float>(2)},
      {"c16", make_npy_type<double>(2)},      {"c32", make_npy_type<long double>(2)}};
  const auto found = code.empty() ? types.end() : types.find(code.substr(1));
  if (found == types.end()) throw Error(fmt::format("the array's type '{}' is not numeric", code));
  return found->second;
}

// What follows `'key':` in the header, which is a Python dictionary.
std::string_view find_npy_entry(std::string_view header, std::string_view key) {
  std::size_t position = header.find(fmt::format("'{}':", key));
  if (position != std::string_view::npos)
    position = header.find_first_not_of(' ', position + key.size() + 3);
  if (position == std::string_view::npos)
    throw Error(fmt::format("the .npy header has no {}", key));
  return header.substr(position);
}

std::vector<Index> parse_npy_shape(std::string_view text) {
  std::vector<Index> shape;
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of("(, L"), text.size()));
    if (text.starts_with(')')) return shape;
    Index length = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), length);
    if (error != std::errc() || length < 0) throw Error("the .npy header has a damaged shape");
    shape.push_back(length);
    text.remove_prefix(end - text.data());
  }
}

NpyHeader parse_npy_header(std::string_view bytes) {
  constexpr std::size_t kLengthOffset = 8;  // After the magic string and two bytes of version.
  if (!bytes.starts_with(io::kNpyMagic)) throw Error("not a .npy file");
  if (bytes.size() < kLengthOffset + sizeof(std::uint32_t)) throw Error("the file is truncated");
  const int version = static_cast<unsigned char>(bytes[io::kNpyMagic.size()]);
  if (version < 1 || version > 3) throw Error(fmt::format("unknown .npy version {}", version));
  const std::size_t length_bytes = version == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, &bytes[kLengthOffset], length_bytes);
  bytes.remove_prefix(kLengthOffset + length_bytes);
  if (bytes.size() < length) throw Error("the file is truncated");

  const std::string_view header = bytes.substr(0, length);
  const std::string_view type = find_npy_entry(header, "descr");
  if (!type.starts_with('\'')) throw Error("the array holds records; save a plain numeric array");
  return {type.substr(1, type.find('\'', 1) - 1),
          find_npy_entry(header, "fortran_order").starts_with("True"),
          parse_npy_shape(find_npy_entry(header, "shape")), bytes.substr(length)};
}

std::shared_ptr<double[]> convert_npy_data(const NpyHeader& header, const NpyType& type,
                                           Index count) {
  std::shared_ptr<double[]> numbers = io::allocate_numbers(count);
  std::array<char, sizeof(long double)> part{};
  for (Index i = 0; i < count; ++i) {
    std::memcpy(part.data(), &header.data[i * type.part_bytes], type.part_bytes);
    if (header.type[0] == '>') std::reverse(part.begin(), part.begin() + type.part_bytes);
    numbers[i] = type.read(part.data());
  }
  return numbers;
}

SharedValues parse_npy_array(const io::InputFile& file) {
  const NpyHeader header = parse_npy_header(file.bytes);
  const NpyType type = find_npy_type(header.type);
  if (header.shape.empty() || header.shape.size() > 2) {
    throw Error(fmt::format("the array has {} axes; it needs one or two", header.shape.size()));
  }
  const bool column_axis = header.shape.size() == 2;
  const Index rows = header.shape[0];
  const Index cols = column_axis ? header.shape[1] : 1;
  if (rows == 0 || cols == 0) throw Error("the array is empty");
  if (rows > std::ssize(header.data) / (type.part_bytes * type.parts) / cols) {
    throw Error(fmt::format("the file is truncated: it declares {} by {} numbers", rows, cols));
  }

  std::shared_ptr<const void> owner = file.owner;
  const auto* first = reinterpret_cast<const double*>(header.data.data());
  const bool aligned = reinterpret_cast<std::uintptr_t>(first) % alignof(double) == 0;
  if (!aligned || (header.type != "<f8" && header.type != "<c16")) {
    const auto numbers = convert_npy_data(header, type, rows * cols * type.parts);
    first = numbers.get();
    owner = numbers;
  }
  const auto part = [&](Index offset) {
    return View<double>(first + offset, rows, cols, type.parts * (header.fortran_order ? 1 : cols),
                        type.parts * (header.fortran_order ? rows : 1));
  };
  return {Values(part(0), type.parts == 2 ? part(1) : View<double>()), owner, column_axis};
}

}  // namespace

SharedValues io::parse_npy(const InputFile& file) {
  try {
    return parse_npy_array(file);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", file.name, error.what()));
  }
}

SharedValues read_npy(const std::filesystem::path& path) {
  return io::parse_npy(io::read_file(path));
}

void write_npy(const std::filesystem::path& path, Values values, bool column_axis) {
  std::vector<Index> shape = {values.rows()};
  if (column_axis || values.cols() != 1) shape.push_back(values.cols());
  write_npy_array(path, values, shape);
}

void write_npy_array(const std::filesystem::path& path, Values values,
                     const std::vector<Index>& shape) {
  constexpr char kHeaderLength = 118;  // The data start at byte 128: NumPy aligns them to 64.
  const std::string header = fmt::format(
      "{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}",
      values.is_complex() ? "<c16" : "<f8", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  Index count = 1;
  for (const Index size : shape) count *= size;
  if (count != values.rows() * values.cols() || std::ssize(header) >= kHeaderLength) {
    throw Error(fmt::format("cannot write these values in the shape ({})", fmt::join(shape, ", ")));
  }
  OutputFile file(path);
  file.write(io::kNpyMagic);
  file.write(std::string{1, 0, kHeaderLength, 0});
  file.write(fmt::format("{:<{}}\n", header, kHeaderLength - 1));
  const std::size_t bytes = values.is_complex() ? sizeof(Complex) : sizeof(double);
  for (Index row = 0; row < values.rows(); ++row) {
    for (Index col = 0; col < values.cols(); ++col) {
      const Complex value = values(row, col);
      file.write({reinterpret_cast<const char*>(&value), bytes});
    }
  }
  file.commit();
}

}  // namespace spanfit
