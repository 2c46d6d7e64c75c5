#include "report/pages/region.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "spanfit/describe.h"

namespace spanfit::internal::drawing {

bool Region::is_slice() const { return !describe_slice().empty(); }

std::string Region::describe_slice() const {
  std::string text;
  for (Index a = 0; a < std::ssize(ranges); ++a) {
    if (ranges[a].get_span() == 0 || std::ranges::count(shown, a) > 0) continue;
    text += fmt::format(", {}{} = {:.6g}", text.empty() ? "at " : "", names[a],
                        ranges[a].get_midpoint());
  }
  return text;
}

Region make_region(std::vector<Range> ranges, const Labels& labels) {
  std::vector<Index> shown(ranges.size());
  std::iota(shown.begin(), shown.end(), 0);
  std::ranges::stable_sort(shown, std::greater(), [&](Index a) { return ranges[a].get_span(); });
  shown.resize(shown.size() > 1 && ranges[shown[1]].get_span() > 0 ? 2 : 1);
  std::ranges::sort(shown);
  std::vector<std::string> names = coordinate_names(labels, std::ssize(ranges));
  return {std::move(ranges), std::move(names), std::move(shown), labels.date_unit_seconds};
}

Region make_region(View<double> x, const Numbers& centre, const Numbers& half_width,
                   const Labels& labels) {
  std::vector<Range> ranges(centre.size());
  for (Index a = 0; a < std::ssize(centre); ++a) {
    for (Index i = 0; i < x.rows; ++i) ranges[a].add(x(i, a));
    if (ranges[a].empty()) ranges[a] = {centre[a] - half_width[a], centre[a] + half_width[a]};
  }
  return make_region(std::move(ranges), labels);
}

}  // namespace spanfit::internal::drawing
