// Checks that every field of an options struct changes the result.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <string>

#include "spanfit/fields.h"

namespace spanfit::internal {

template <class Options>
struct OptionChange {
  std::function<void(Options&)> change;
  /// Sets any other options without which this one is ignored.
  std::function<void(Options&)> prepare = [](Options&) {};
};

/// `run` maps options to a comparable result. A field of kFields<Options> without an entry in
/// `changes` fails. The exception is `threads`, which must not change results, so its case is that
/// the Execution that holds it is applied.
template <class Options, class Run>
void expect_every_option_has_effect(const Options& defaults,
                                    const std::map<std::string, OptionChange<Options>>& changes,
                                    const Run& run) {
  std::size_t field_count = 0;
  for_each_field(defaults, [&](const std::string& name, const auto&) {
    SCOPED_TRACE(name);
    Options options = defaults;
    if (name == "threads") {
      int poll_count = 0;
      options.execution.poll = [&] { ++poll_count; };
      run(options);
      EXPECT_GT(poll_count, 0);
      options.execution.threads = -1;
      EXPECT_THROW(run(options), Error);
      return;
    }
    ASSERT_TRUE(changes.contains(name)) << "This option has no test case.";
    ++field_count;
    changes.at(name).prepare(options);
    const auto baseline = run(options);
    EXPECT_TRUE(run(options) == baseline) << "The result is not deterministic.";
    changes.at(name).change(options);
    EXPECT_FALSE(run(options) == baseline) << "This option has no effect.";
  });
  EXPECT_EQ(field_count, changes.size());
}

}  // namespace spanfit::internal
