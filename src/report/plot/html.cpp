#include "report/plot/html.h"

#include <fmt/core.h>

#include <bit>

namespace spanfit::internal::drawing {
namespace {

// Every rule is scoped to one class, so that other outputs of a notebook are not restyled.
constexpr std::string_view kStyle =
    ".spanfit{font:14px/1.45 system-ui,sans-serif;color:#222;background:#fff;max-width:1110px;"
    "margin:0 auto;padding:2px 12px;overflow-wrap:anywhere}"
    ".spanfit h1{font-size:22px;margin:14px 0 0}.spanfit h2{font-size:18px;margin:10px 0}"
    ".spanfit h3{font-size:15px;margin:18px 0 8px;border-bottom:1px solid #ddd}"
    ".spanfit p{color:#555;margin:6px 0}"
    ".spanfit .sf-row{display:flex;flex-wrap:wrap;gap:8px 0;margin-bottom:8px}"
    ".spanfit figure{margin:0;max-width:100%}"
    ".spanfit figcaption{font-size:13px;text-align:center;padding:0 8px}"
    ".spanfit figure>svg{display:block;max-width:100%;height:auto}"
    ".spanfit .sf-table{overflow:auto;max-height:560px}"
    ".spanfit table{border-collapse:collapse;margin:0;font-size:13px;color:#222;"
    "font-variant-numeric:tabular-nums}"
    ".spanfit .sf-table tr{background:#fff}"
    ".spanfit th,.spanfit td{padding:1px 14px 1px 0;text-align:left;vertical-align:top}"
    ".spanfit th{white-space:nowrap;font-weight:600}"
    ".spanfit .sf-numbers *{text-align:right;white-space:nowrap}";

// Length in bytes of the first UTF-8 character of `text`, or zero if it is malformed.
std::size_t get_utf8_length(std::string_view text) {
  const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[i]); };
  const std::size_t length = std::countl_one(byte(0));
  if (length == 0) return 1;
  if (byte(0) < 0xC2 || byte(0) > 0xF4 || length > text.size()) return 0;
  char32_t code = byte(0) & (0x7F >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if (std::countl_one(byte(i)) != 1) return 0;
    code = code << 6 | (byte(i) & 0x3F);
  }
  const bool is_overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  return is_overlong || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000) ? 0 : length;
}

}  // namespace

std::string escape_html(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = get_utf8_length(text);
    if (length == 0) {
      result += "\uFFFD";
    } else if (static_cast<unsigned char>(text[0]) < ' ') {
      result += ' ';
    } else if (std::string_view("<>&\"'").find(text[0]) != std::string_view::npos) {
      result += fmt::format("&#{};", static_cast<int>(text[0]));
    } else {
      result += text.substr(0, length);
    }
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return result;
}

std::string make_paragraph(std::string_view text) {
  return fmt::format("<p>{}</p>\n", escape_html(text));
}

std::string make_figure(int width, int height, std::string_view caption, std::string_view svg) {
  return fmt::format(
      "<figure style='width:{0}px'><figcaption>{2}</figcaption><svg width='{0}' height='{1}' "
      "viewBox='0 0 {0} {1}' role='img' aria-label='{2}' font-size='11' fill='#333'>{3}</svg>"
      "</figure>\n",
      width, height, escape_html(caption), svg);
}

std::string make_figure_row(std::string_view html) {
  return html.empty() ? "" : fmt::format("<div class='sf-row'>{}</div>\n", html);
}

std::string make_section(std::string_view title, std::string_view html) {
  return html.empty() ? "" : fmt::format("<h3>{}</h3>\n{}", escape_html(title), html);
}

std::string make_summary_table(const SummaryEntries& entries) {
  std::string rows;
  for (const auto& [name, value] : entries) {
    rows += fmt::format("<tr><th>{}</th><td>{}</td></tr>\n", escape_html(name), escape_html(value));
  }
  return fmt::format("<div class='sf-table'><table>{}</table></div>\n", rows);
}

std::string wrap_with_style(std::string_view html) {
  // The *_ignore classes stop MathJax from typesetting labels that contain dollar signs.
  return fmt::format(
      "<div class='spanfit tex2jax_ignore mathjax_ignore'><style>{}</style>\n{}</div>\n", kStyle,
      html);
}

std::string make_model_element(std::string_view title, std::string_view html) {
  return wrap_with_style(fmt::format("<h2>{}</h2>\n{}", escape_html(title), html));
}

std::string format_count(Index count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace spanfit::internal::drawing
