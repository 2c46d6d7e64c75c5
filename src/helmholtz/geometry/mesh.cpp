#include "helmholtz/geometry/mesh.h"

#include "core/runtime/check.h"

namespace spanfit::internal {

Cell Mesh::make_solution_cell(Index cell) const {
  const Region& region = cells[cell];
  Cell result;
  result.material = region.material;
  if (region.is_outer) {
    result.outgoing = {{region.get_centre()(0), region.get_centre()(1)}, region.radius, {}};
  } else {
    result.low = to_std(region.low);
    result.high = to_std(region.high);
  }
  return result;
}

void set_solution_bounds(const Mesh& mesh, HelmholtzSolution& solution) {
  solution.dim = mesh.dim();
  solution.low = to_std(mesh.low);
  solution.high = to_std(mesh.high);
}

std::unique_ptr<Mesh> make_mesh(const Domain& domain, const std::vector<Material>& materials) {
  const bool has_only_outline = domain.holes.empty() && materials.empty();
  if (!domain.boundary.points.empty()) {
    require(!domain.outline && has_only_outline,
            "boundary points cannot be combined with an outline, holes or materials");
    return make_point_mesh(domain.boundary);
  }
  const Box* box = domain.outline ? std::get_if<Box>(&*domain.outline) : nullptr;
  if (box && box->low.size() == 3 && has_only_outline) return make_box_mesh(*box);
  return make_planar_mesh(domain, materials);
}

}  // namespace spanfit::internal
