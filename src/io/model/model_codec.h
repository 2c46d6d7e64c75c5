// What every kind of model shares in its file: the header, the kind, and checks of shapes.
#pragma once

#include <fmt/core.h>

#include <filesystem>
#include <string>
#include <string_view>

#include "io/model/record.h"

namespace spanfit::internal::io {

/// The header, with the checksum, and then the body.
std::string add_file_header(std::string_view body);
/// Throws Error if the bytes are cut short, damaged or of a newer format.
std::string_view verify_and_get_body(std::string_view bytes);
/// Writes the whole file or, on failure, leaves the earlier one as it was.
void write_model_file(const std::filesystem::path& path, std::string_view bytes);

template <class Saved>
std::string encode_model(std::string_view kind, const Saved& saved) {
  RecordWriter body;
  body.write(kind);
  body.write(saved);
  return add_file_header(body.bytes());
}

template <class Saved>
Saved decode_model(std::string_view kind, std::string_view bytes) {
  RecordReader body(verify_and_get_body(bytes));
  if (const auto found = body.read_next<std::string>(); found != kind) {
    throw Error(fmt::format("the model's kind is '{}', not '{}'", found, kind));
  }
  auto saved = body.read_next<Saved>();
  if (!body.at_end()) throw Error("the model is damaged: bytes follow its last field");
  return saved;
}

/// Calls `read`, and prefixes the message of any Error with `source`.
template <class Read>
auto with_source_context(std::string_view source, Read read) {
  try {
    return read();
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", source, error.what()));
  }
}

template <class T>
bool has_shape(const Array<T>& array, Index rows, Index cols) {
  return array.rows == rows && array.cols == cols;
}

/// Throws Error, naming the field, unless `is_valid`.
void require_shape(bool is_valid, std::string_view field);

/// Checks that the layers chain from this many inputs, and returns the number of outputs.
Index check_network_shapes(const Network& network, Index inputs);
/// Checks every array that evaluation indexes.
void check_encoder_shapes(const FunctionEncoder& model, const Labels& labels = {});

}  // namespace spanfit::internal::io
