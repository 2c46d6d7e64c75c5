#pragma once

#include <stdexcept>

#pragma GCC visibility push(default)
namespace spanfit {

/// Bad input. The message names the argument, or the file and line, and the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace spanfit
#pragma GCC visibility pop
