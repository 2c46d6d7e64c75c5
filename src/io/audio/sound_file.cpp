#include "io/audio/sound_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "spanfit/error.h"

namespace spanfit::internal::io {
namespace {

// A recorder that writes to a pipe cannot seek back to the length field, and leaves a placeholder
// of about 2 or 4 GiB.
constexpr unsigned kPlaceholderBytes = 0x7FFF0000;

}  // namespace

SoundFile::SoundFile(std::filesystem::path path)
    : path_(std::move(path)), file_(sf_open(path_.c_str(), SFM_READ, &info_), sf_close) {
  if (!file_) fail(fmt::format("cannot be read as audio: {}", sf_strerror(nullptr)));
  require_complete_file();
}

// libsndfile opens a WAV file that is cut short as if it were a shorter recording.
void SoundFile::require_complete_file() const {
  SF_CHUNK_INFO chunk{"data", 4, 0, nullptr};
  const SF_CHUNK_ITERATOR* found = sf_get_chunk_iterator(file_.get(), &chunk);
  if (found == nullptr || sf_get_chunk_size(found, &chunk) != SF_ERR_NO_ERROR) return;
  std::error_code not_regular;
  const auto size = std::filesystem::file_size(path_, not_regular);
  if (chunk.datalen > size && chunk.datalen < kPlaceholderBytes) {
    fail(fmt::format("the recording is truncated: it should hold {} bytes of sound, but has {}",
                     chunk.datalen, size));
  }
}

void SoundFile::read(std::span<float> samples) {
  if (sf_read_float(file_.get(), samples.data(), std::ssize(samples)) != std::ssize(samples)) {
    fail("the recording is truncated or damaged");
  }
  if (!std::all_of(samples.begin(), samples.end(), [](float v) { return std::isfinite(v); })) {
    fail("the recording holds a sample that is not finite");
  }
}

void SoundFile::fail(std::string_view cause) const {
  throw Error(fmt::format("{}: {}", path_.string(), cause));
}

}  // namespace spanfit::internal::io
