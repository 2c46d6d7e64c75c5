// Models as JSON. Tables are streamed by table_writer.cpp instead, since they may be large.
#include "io/output/json.h"

#include <nlohmann/json.hpp>

#include "spanfit/describe.h"
#include "spanfit/helmholtz_fields.h"
#include "spanfit/output.h"

namespace spanfit::internal::formats {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kJsonIndent = 2;

Json serialize_rows(View<double> array) {
  Json rows = Json::array();
  for (Index row = 0; row < array.rows; ++row) {
    Json numbers = Json::array();
    for (Index col = 0; col < array.cols; ++col) numbers.push_back(array(row, col));
    rows.push_back(std::move(numbers));
  }
  return rows;
}

template <class T>
Json serialize_value(const T& value) {
  if constexpr (HasFields<T>) {
    Json object;
    for_each_field(value, [&](const char* name, const auto& field) {
      if (!is_working_array(name)) object[name] = serialize_value(field);
    });
    return object;
  } else if constexpr (std::is_enum_v<T>) {
    return std::string(to_string(value));
  } else if constexpr (std::is_same_v<T, Array<double>>) {
    return serialize_rows(value);
  } else if constexpr (std::is_same_v<T, Array<Complex>>) {
    const Values parts(value);
    Json object;
    object["re"] = serialize_rows(parts.real);
    object["im"] = serialize_rows(parts.imag);
    return object;
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    return value;
  } else {
    Json items = Json::array();
    for (const auto& item : value) items.push_back(serialize_value(item));
    return items;
  }
}

std::string dump_json(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json serialize_waves(const SavedPlaneWaves& saved) {
  Json waves = Json::array();
  for (const WaveColumn& column : wave_table(saved)) {
    for (std::size_t wave = 0; wave < column.numbers.size(); ++wave) {
      waves[wave][column.name] = column.numbers[wave];
      waves[wave][column.name + "_stderr"] = column.errors[wave];
    }
  }
  return waves;
}

void add_fit_fields(const SavedPlaneWaves& saved, Json& json) {
  json["n_waves"] = saved.model.n_waves();
  json["waves"] = serialize_waves(saved);
  json["convention"] = sign_convention(saved.model);
  Json fields = serialize_value(saved.model);
  for (auto& [name, value] : fields.get_ref<Json::object_t&>()) json[name] = std::move(value);
  json["labels"] = serialize_value(saved.labels);
}

Json serialize_group(const GroupFit& fit) {
  Json json;
  for (std::size_t i = 0; i < fit.group.names.size(); ++i) {
    json["group"][fit.group.names[i]] = fit.group.values.at(i);
  }
  if (!fit.model_file.empty()) json["model_file"] = fit.model_file;
  add_fit_fields(fit.saved, json);
  return json;
}

// `cell` is the index of the cell, or null for the free waves.
void append_learned_waves(const WaveSum& waves, Json cell, Json& list) {
  if (!waves.learned || waves.size() == 0) return;
  Json entry;
  entry["cell"] = std::move(cell);
  entry["wavevectors"] = serialize_value(waves.wavevectors);
  list.push_back(std::move(entry));
}

}  // namespace

std::string format_json_strings(const std::vector<std::string>& strings) {
  return dump_json(serialize_value(strings), -1);
}

}  // namespace spanfit::internal::formats

namespace spanfit {

using namespace internal::formats;

std::string format_json(const SavedPlaneWaves& saved, const std::vector<std::string>& input_notes) {
  Json json;
  add_fit_fields(saved, json);
  json["input_notes"] = serialize_value(input_notes);
  return dump_json(json, kJsonIndent) + "\n";
}

std::string format_json(const std::vector<GroupFit>& fits,
                        const std::vector<std::string>& input_notes) {
  Json json;
  json["groups"] = Json::array();
  json["input_notes"] = serialize_value(input_notes);
  for (const GroupFit& fit : fits) json["groups"].push_back(serialize_group(fit));
  return dump_json(json, kJsonIndent) + "\n";
}

std::string format_json(const SavedEncoder& saved, const std::vector<std::string>& input_notes) {
  const FunctionEncoder& model = saved.model;
  Json json;
  json["n_basis"] = model.n_basis();
  json["dim"] = model.dim();
  json["n_outputs"] = model.n_outputs;
  json["has_mean"] = !model.mean.empty();
  json["gram"] = serialize_value(model.gram);
  json["gram_spectrum"] = serialize_value(model.gram_spectrum());
  json["second_moment"] = serialize_value(model.second_moment);
  json["summary"] = serialize_value(model.summary);
  json["labels"] = serialize_value(saved.labels);
  json["input_notes"] = serialize_value(input_notes);
  return dump_json(json, kJsonIndent) + "\n";
}

std::string format_json(const HelmholtzSolution& solution) {
  Json learned = Json::array();
  for (Index cell = 0; cell < std::ssize(solution.cells); ++cell) {
    append_learned_waves(solution.cells[cell].waves, cell, learned);
  }
  append_learned_waves(solution.free_waves, Json(), learned);
  Json json;
  json["n_waves"] = solution.n_waves();
  json["dim"] = solution.dim;
  json["is_real"] = solution.is_real;
  json["low"] = serialize_value(solution.low);
  json["high"] = serialize_value(solution.high);
  json["summary"] = serialize_value(solution.summary);
  json["learned"] = std::move(learned);
  return dump_json(json, kJsonIndent) + "\n";
}

}  // namespace spanfit
