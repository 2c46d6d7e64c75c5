// The HTML document that contains the drawings.
#include <fmt/core.h>

#include "report/plot/html.h"
#include "spanfit/error.h"
#include "spanfit/output_file.h"
#include "spanfit/report.h"

namespace spanfit {

using namespace internal;

std::string draw(const ModelFile& file, const Execution& execution) {
  const auto& [kind, bytes, source] = file;
  if (kind == "plane_waves") return draw(plane_waves_from_bytes(bytes, source), {}, execution);
  if (kind == "encoder") return draw(encoder_from_bytes(bytes, source), {}, execution);
  if (kind == "operator") return draw(operator_from_bytes(bytes, source), {}, {}, execution);
  if (kind == kHelmholtzKind) return draw(helmholtz_from_bytes(bytes, source), {}, execution);
  throw Error(
      fmt::format("{}: the model's kind '{}' is from a newer spanfit; upgrade", source, kind));
}

std::string draw_heading(std::string_view text) {
  return drawing::wrap_with_style(fmt::format("<h1>{}</h1>", drawing::escape_html(text)));
}

std::string draw_note(std::string_view text) {
  return drawing::wrap_with_style(drawing::make_paragraph(text));
}

void write_report(const std::filesystem::path& path, std::string_view title,
                  std::string_view drawings) {
  OutputFile file(path);
  file.write(
      fmt::format("<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'/>\n"
                  "<meta name='viewport' content='width=device-width,initial-scale=1'/>\n"
                  "<meta http-equiv='Content-Security-Policy' "
                  "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\"/>\n"
                  "<title>{}</title></head><body>\n",
                  drawing::escape_html(title)));
  file.write(drawings);
  file.write("</body></html>\n");
  file.commit();
}

}  // namespace spanfit
