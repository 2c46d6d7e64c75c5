// Finds the disks near a cell in which its field is singular. Plane waves converge slowly near such
// a disk, and a few outgoing functions centred on it restore fast convergence.
#pragma once

#include "helmholtz/geometry/curve.h"
#include "helmholtz/geometry/mesh.h"

namespace spanfit::internal {

/// The disks that the cell borders from outside. The cell is on the left of each of `borders`.
std::vector<NearDisk> find_touched_disks(std::span<const Curve> borders);

/// The touched disks, then the other `circles` within `search_radius` cell radii of the cell's
/// centre, and their mirror images in its straight boundary `walls`.
std::vector<NearDisk> select_near_disks(const Region& region, double search_radius,
                                        std::span<const Curve> borders,
                                        std::span<const Curve> walls,
                                        std::span<const Curve> circles);

}  // namespace spanfit::internal
