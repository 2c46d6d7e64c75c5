#pragma once

#include <sndfile.h>

#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

#include "spanfit/array.h"

namespace spanfit::internal::io {

/// An audio file that is read from start to end.
class SoundFile {
 public:
  explicit SoundFile(std::filesystem::path path);

  Index channels() const { return info_.channels; }
  Index length() const { return info_.frames; }  ///< Samples in each channel.
  double rate() const { return info_.samplerate; }

  /// Fills `samples` with the next ones, the channel running fastest.
  void read(std::span<float> samples);
  /// Throws Error, naming the file.
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  void require_complete_file() const;

  std::filesystem::path path_;
  SF_INFO info_{};
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file_;
};

}  // namespace spanfit::internal::io
