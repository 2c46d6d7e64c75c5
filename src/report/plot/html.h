// HTML elements. Every argument is plain text, unless it is named `html` or `svg`.
#pragma once

#include <string>
#include <string_view>

#include "spanfit/describe.h"

namespace spanfit::internal::drawing {

/// Escapes markup, and replaces control characters and invalid UTF-8.
std::string escape_html(std::string_view text);

std::string make_paragraph(std::string_view text);
std::string make_figure(int width, int height, std::string_view caption, std::string_view svg);
/// Lays out figures horizontally, with wrapping.
std::string make_figure_row(std::string_view html);
/// Empty if `html` is empty.
std::string make_section(std::string_view title, std::string_view html);
std::string make_summary_table(const SummaryEntries& entries);
/// Wraps `html` in the root element, which contains the style sheet.
std::string wrap_with_style(std::string_view html);
std::string make_model_element(std::string_view title, std::string_view html);

/// "1 wave", "2 waves".
std::string format_count(Index count, std::string_view noun);

}  // namespace spanfit::internal::drawing
