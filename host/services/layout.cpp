// Columns and paragraphs for a terminal.
#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "host/services/tables.hpp"

namespace warpfrog {
namespace {

constexpr std::size_t text_width = 100;

std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
}

// Pads each number on the right, so that a column's decimal points line up.
void align_points(std::vector<Cells>& table, std::size_t column) {
  const auto decimals = [](const std::string& cell) {
    return cell.size() - std::min(cell.find('.'), cell.size());
  };
  std::size_t most = 0;
  for (const Cells& row : std::span(table).subspan(1)) {
    if (column < row.size()) most = std::max(most, decimals(row[column]));
  }
  for (Cells& row : std::span(table).subspan(1)) {
    if (column < row.size()) row[column].append(most - decimals(row[column]), ' ');
  }
}

}  // namespace

std::string lay_out(std::vector<Cells> table) {
  std::vector<std::size_t> widths(table[0].size());
  for (std::size_t column = 0; column < widths.size(); ++column) {
    if (column > 0) align_points(table, column);
    for (const Cells& row : table) {
      if (row.size() > 1) widths[column] = std::max(widths[column], width_of(row[column]));
    }
  }
  std::string text;
  for (const Cells& row : table) {
    text += row[0];
    if (row.size() > 1) text.append(widths[0] - width_of(row[0]), ' ');
    for (std::size_t column = 1; column < row.size(); ++column)
      text += fmt::format("  {:>{}}", row[column], widths[column]);
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string wrapped(std::string_view text, std::string_view first_indent) {
  const std::size_t room = text_width - first_indent.size();
  std::string lines(first_indent);
  for (std::size_t cut = 0; text.size() > room && (cut = text.rfind(' ', room)) != std::string_view::npos;) {
    lines += fmt::format("{}\n{:{}}", text.substr(0, cut), "", first_indent.size());
    text.remove_prefix(cut + 1);
  }
  return fmt::format("{}{}\n", lines, text);
}

// Options are spelt first, since that changes their length.
std::string bullets(const std::vector<std::string>& messages, const View& view) {
  std::string text;
  for (const std::string& message : messages) text += wrapped(spelt(message, view.spelling), "  - ");
  return text;
}

}  // namespace warpfrog
