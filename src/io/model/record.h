// The binary encoding of any struct in spanfit/fields.h. Numbers are little-endian and keep every
// bit. Fields carry their names, so a file from before a field existed leaves it at its default.
#pragma once

#include <fmt/core.h>

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "spanfit/error.h"
#include "spanfit/fields.h"

namespace spanfit::internal::io {

static_assert(std::endian::native == std::endian::little);

template <class T>
concept Number = std::is_arithmetic_v<T> || std::is_same_v<T, Complex>;

template <class T>
concept Enumeration = std::is_enum_v<T>;

class RecordWriter {
 public:
  const std::string& bytes() const { return bytes_; }

  template <Number T>
  void write(const T& number) {
    bytes_.append(reinterpret_cast<const char*>(&number), sizeof number);
  }
  void write(std::string_view text) {
    write(std::ssize(text));
    bytes_.append(text);
  }
  template <Enumeration T>
  void write(const T& choice) {
    write(std::string_view(to_string(choice)));
  }
  template <class T>
  void write(const std::vector<T>& items) {
    write(std::ssize(items));
    for (const T& item : items) write(item);
  }
  template <class T>
  void write(const Array<T>& array) {
    write(array.rows);
    write(array.cols);
    write(array.data);
  }
  /// Each field as its name and its value, then an empty name.
  template <HasFields T>
  void write(const T& object) {
    for_each_field(object, [this](std::string_view name, const auto& field) {
      this->write(name);
      this->write(field);
    });
    write(std::string_view());
  }

 private:
  std::string bytes_;
};

class RecordReader {
 public:
  explicit RecordReader(std::string_view bytes) : unread_(bytes), length_(std::ssize(bytes)) {}

  bool at_end() const { return unread_.empty(); }

  template <class T>
  T read_next() {
    T value{};
    read(value);
    return value;
  }

 private:
  std::string_view consume_bytes(Index count) {
    if (count < 0 || count > std::ssize(unread_)) {
      throw Error("the model is damaged: a field runs past its end");
    }
    const std::string_view consumed = unread_.substr(0, count);
    unread_.remove_prefix(count);
    return consumed;
  }

  template <Number T>
  void read(T& number) {
    std::memcpy(&number, consume_bytes(sizeof number).data(), sizeof number);
  }
  void read(bool& flag) { flag = read_next<std::uint8_t>() != 0; }
  void read(std::string& text) { text = consume_bytes(read_next<Index>()); }
  template <Enumeration T>
  void read(T& choice) {
    choice = from_string<T>(read_next<std::string>());
  }
  // Items are appended as they are read, so a false count allocates nothing.
  template <class T>
  void read(std::vector<T>& items) {
    items.clear();
    for (auto count = read_next<std::uint64_t>(); count > 0; --count)
      items.push_back(read_next<T>());
  }
  template <class T>
  void read(Array<T>& array) {
    read(array.rows);
    read(array.cols);
    read(array.data);
    Index size = 0;
    if (array.rows < 0 || array.cols < 0 || __builtin_mul_overflow(array.rows, array.cols, &size) ||
        size != std::ssize(array.data)) {
      throw Error("the model is inconsistent: an array does not match its shape");
    }
    // The data of an empty array do not bound its other dimension, by which workspace is sized.
    if (array.rows > length_ || array.cols > length_) {
      throw Error(fmt::format("the model is damaged: it declares an array of {} by {} in {} bytes",
                              array.rows, array.cols, length_));
    }
  }
  template <HasFields T>
  void read(T& object) {
    for (auto name = read_next<std::string>(); !name.empty(); name = read_next<std::string>()) {
      bool known = false;
      for_each_field(object, [&](std::string_view candidate, auto& field) {
        if (candidate != name) return;
        this->read(field);
        known = true;
      });
      if (!known) {
        throw Error(fmt::format("the model has a field '{}' from a newer spanfit; upgrade", name));
      }
    }
  }

  std::string_view unread_;
  Index length_;
};

}  // namespace spanfit::internal::io
