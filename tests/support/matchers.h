#pragma once

#include <gmock/gmock.h>

#include <string>

#include "spanfit/error.h"

namespace spanfit::internal {

/// Matches a callable that throws Error with this text in its message.
inline auto IsRefusedWith(const std::string& text) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(text));
}

}  // namespace spanfit::internal
