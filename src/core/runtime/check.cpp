#include "core/runtime/check.h"

namespace spanfit::internal {

void throw_error(fmt::string_view format, fmt::format_args arguments) {
  throw Error(fmt::vformat(format, arguments));
}

}  // namespace spanfit::internal
