#include "helmholtz/geometry/near_disks.h"

#include <algorithm>

namespace spanfit::internal {
namespace {

constexpr std::size_t kMaxNearDisks = 24;

}  // namespace

std::vector<NearDisk> find_touched_disks(std::span<const Curve> borders) {
  std::vector<NearDisk> disks;
  for (const Curve& curve : borders) {
    if (curve.get_turning_angle() < 0.0 &&
        std::ranges::count(disks, curve.centre, &NearDisk::centre) == 0) {
      disks.push_back({curve.centre, curve.radius, curve.radius});
    }
  }
  return disks;
}

std::vector<NearDisk> select_near_disks(const Region& region, double search_radius,
                                        std::span<const Curve> borders,
                                        std::span<const Curve> walls,
                                        std::span<const Curve> circles) {
  const Complex cell_centre(region.get_centre()(0), region.get_centre()(1));
  std::vector<NearDisk> candidates;
  const auto add_candidate = [&](Complex centre, double radius) {
    if (std::abs(centre - cell_centre) > search_radius * region.radius + radius) return;
    double distance = kInfinity;
    for (const Curve& curve : borders) distance = std::min(distance, curve.get_distance(centre));
    if (distance > radius && !encloses(borders, centre))
      candidates.push_back({centre, radius, distance});
  };
  for (const Curve& circle : circles) {
    add_candidate(circle.centre, circle.radius);
    for (const Curve& wall : walls) {
      const Complex tangent = (wall.end - wall.start) / wall.get_length();
      const Complex local_centre = (circle.centre - wall.start) / tangent;
      if (local_centre.imag() > 0.0)
        add_candidate(wall.start + tangent * std::conj(local_centre), circle.radius);
    }
  }
  std::ranges::stable_sort(candidates, {}, &NearDisk::distance);
  std::vector<NearDisk> disks = find_touched_disks(borders);
  for (const NearDisk& disk : candidates) {
    const auto overlaps = [&](const NearDisk& other) {
      return std::abs(other.centre - disk.centre) < 0.5 * disk.radius;
    };
    if (disks.size() < kMaxNearDisks && std::ranges::none_of(disks, overlaps))
      disks.push_back(disk);
  }
  return disks;
}

}  // namespace spanfit::internal
