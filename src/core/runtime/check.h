// Checks on user input, which throw, and on internal preconditions, which abort a debug build.
#pragma once

#include <fmt/format.h>

#include <cassert>
#include <utility>

#include "spanfit/error.h"

/// Checks an internal precondition or invariant. Compiled out when NDEBUG is defined.
#define SPANFIT_ASSERT(...) assert((__VA_ARGS__))

namespace spanfit::internal {

/// Throws Error with the formatted message.
[[noreturn]] void throw_error(fmt::string_view format, fmt::format_args arguments);

/// Validates user input. The message names the parameter and its value.
template <class... Args>
void require(bool condition, fmt::format_string<Args...> message, Args&&... args) {
  if (!condition) [[unlikely]] {
    throw_error(message, fmt::make_format_args(args...));
  }
}

}  // namespace spanfit::internal
