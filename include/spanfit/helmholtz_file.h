// A solved field in the model file. See spanfit/model_file.h for what each function promises.
#pragma once

#include "spanfit/helmholtz.h"
#include "spanfit/model_file.h"

#pragma GCC visibility push(default)
namespace spanfit {

inline constexpr std::string_view kHelmholtzKind = "helmholtz";

struct SavedHelmholtz {
  HelmholtzSolution model;
  Labels labels;
};

void save(const std::filesystem::path& path, const HelmholtzSolution& model,
          const Labels& labels = {});
SavedHelmholtz load_helmholtz(const std::filesystem::path& path);
std::string to_bytes(const HelmholtzSolution& model, const Labels& labels = {});
SavedHelmholtz helmholtz_from_bytes(std::string_view bytes, std::string_view source = "model");

/// One sentence on whether the tolerance was reached and, if not, why.
std::string describe_status(const HelmholtzSummary& summary);

}  // namespace spanfit
#pragma GCC visibility pop
