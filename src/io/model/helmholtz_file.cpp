// Solved fields in the model file.
#include "spanfit/helmholtz_file.h"

#include <algorithm>
#include <cmath>

#include "io/file/input_file.h"
#include "io/model/model_codec.h"
#include "spanfit/helmholtz_fields.h"

namespace spanfit {

using namespace internal;

namespace {

constexpr Index kOutlineColumns = 7;  // Start, end, centre and radius.

bool is_point(const std::vector<double>& point, Index dim) {
  return std::ssize(point) == dim &&
         std::ranges::all_of(point, [](double value) { return std::isfinite(value); });
}

bool is_valid_wave_sum(const WaveSum& sum, Index dim) {
  return std::ssize(sum.peak) == sum.size() && std::ssize(sum.coef) == sum.size() &&
         (sum.size() == 0 || (sum.wavevectors.cols == dim && is_point(sum.centre, dim)));
}

void check_cell_shapes(const Cell& cell, Index dim) {
  const auto require = io::require_shape;
  require(std::isfinite(cell.wavenumber) && cell.wavenumber >= 0, "cells.wavenumber");
  require((cell.low.empty() && cell.high.empty()) ||
              (is_point(cell.low, dim) && is_point(cell.high, dim)),
          "cells.low");
  require(cell.outline.rows == 0 || (dim == 2 && cell.outline.cols == kOutlineColumns),
          "cells.outline");
  require(is_valid_wave_sum(cell.waves, dim), "cells.waves");
  for (const CornerSum& sum : cell.corners) {
    require(dim == 2 && sum.turns.size() == sum.coef.size() &&
                is_point(sum.exponents, std::ssize(sum.coef)),
            "cells.corners");
  }
  const auto is_valid_outgoing_sum = [&](const OutgoingSum& sum) {
    return (sum.coef.empty() && sum.radius == 0) ||
           (dim == 2 && sum.coef.size() % 2 == 1 && sum.radius > 0 && cell.wavenumber > 0);
  };
  require(std::ranges::all_of(cell.disks, is_valid_outgoing_sum), "cells.disks");
  require(is_valid_outgoing_sum(cell.outgoing), "cells.outgoing");
}

// Predictions index these arrays without checking them.
void check_solution_shapes(const HelmholtzSolution& model, const Labels& labels) {
  const auto require = io::require_shape;
  const Index dim = model.dim;
  require(dim == 2 || dim == 3, "dim");
  require(is_point(model.low, dim), "low");
  require(is_point(model.high, dim), "high");
  require(!model.cells.empty(), "cells");
  for (const Cell& cell : model.cells) check_cell_shapes(cell, dim);
  require(is_valid_wave_sum(model.free_waves, dim), "free_waves");
  for (const IncidentWave& wave : model.incident) {
    require(dim == 2 && wave.direction.empty() != wave.position.empty() &&
                is_point(wave.direction.empty() ? wave.position : wave.direction, dim),
            "incident");
  }
  require(labels.coordinates.empty() || std::ssize(labels.coordinates) == dim,
          "labels.coordinates");
}

}  // namespace

std::string describe_status(const HelmholtzSummary& summary) {
  if (summary.converged) {
    return fmt::format("the tolerance {:g} was reached: the estimated error is {:.2g}", summary.tol,
                       summary.estimated_error);
  }
  const char* cause = "more waves no longer lower it";
  if (summary.status == SolveStatus::kResonance) cause = "the problem is too near a resonance";
  if (summary.status == SolveStatus::kLimit) cause = "more waves or cells are needed than allowed";
  return fmt::format("the tolerance {:g} was not reached: the estimated error is {:.2g}, and {}",
                     summary.tol, summary.estimated_error, cause);
}

std::string to_bytes(const HelmholtzSolution& model, const Labels& labels) {
  check_solution_shapes(model, labels);
  return io::encode_model(kHelmholtzKind, SavedHelmholtz{model, labels});
}

SavedHelmholtz helmholtz_from_bytes(std::string_view bytes, std::string_view source) {
  return io::with_source_context(source, [&] {
    auto saved = io::decode_model<SavedHelmholtz>(kHelmholtzKind, bytes);
    check_solution_shapes(saved.model, saved.labels);
    return saved;
  });
}

void save(const std::filesystem::path& path, const HelmholtzSolution& model, const Labels& labels) {
  io::write_model_file(path, to_bytes(model, labels));
}

SavedHelmholtz load_helmholtz(const std::filesystem::path& path) {
  const io::InputFile file = io::read_file(path);
  return helmholtz_from_bytes(file.bytes, file.name);
}

}  // namespace spanfit
