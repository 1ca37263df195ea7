#include "host/report/chart.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "host/formats/text/text_file.hpp"

namespace warpfrog::report {
namespace {

constexpr std::array mark_names = {"line",     "band",       "box",  "point", "segment",
                                   "vertical", "horizontal", "tick", "text"};
constexpr std::array tick_names = {"numbers", "integers", "unlabelled", "none"};

// Escapes "<" too, so that no text can end the script element or start a comment.
std::string json_text(std::string_view text) {
  std::string json = "\"";
  for (const char c : printable(text)) {
    if (c == '"' || c == '\\' || c == '<') {
      json += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      json += c;
    }
  }
  return json + '"';
}

template <class Values, class Write>
std::string json_array(const Values& values, Write write) {
  std::string json = "[";
  for (const auto& value : values) json.append(json.size() > 1 ? "," : "").append(write(value));
  return json + ']';
}

std::string json_numbers(const std::vector<double>& values, const Range& axis) {
  constexpr double far = 100;  // in widths of the axis: browsers lose what lies much further out
  const double largest = std::max(std::abs(axis.low), std::abs(axis.high));
  const int digits = std::clamp(5 + static_cast<int>(std::log10(largest / axis.width())), 5, 17);
  return json_array(values, [&](double value) -> std::string {
    if (!std::isfinite(value)) return "null";
    return fmt::format(
        "{:.{}g}", std::clamp(value, axis.low - far * axis.width(), axis.high + far * axis.width()), digits);
  });
}

using Column = std::vector<double> Layer::*;

Range range_of(const Axis& axis, const Panel& panel, Column first, Column second) {
  if (!axis.labels.empty()) return {-0.5, static_cast<double>(axis.labels.size()) - 0.5};
  Range range = axis.range;
  if (range.is_empty()) {
    for (const Layer& layer : panel.layers) {
      for (const double value : layer.*first) range.include(value);
      for (const double value : layer.*second) range.include(value);
    }
    if (axis.starts_at_zero) range.include(0);
    range = range.widened();
    if (axis.starts_at_zero) range.low = 0;
  }
  // Widths of about 1e308 overflow.
  return range.width() > 0 && std::isfinite(range.width()) ? range : Range{0, 1};
}

std::string axis_json(const Axis& axis, const Range& range) {
  return fmt::format(R"({{"title":{},"ticks":"{}","range":[{},{}]{}}})", json_text(axis.title),
                     tick_names[static_cast<std::size_t>(axis.ticks)], range.low, range.high,
                     axis.labels.empty() ? "" : R"(,"labels":)" + json_array(axis.labels, json_text));
}

std::string layer_json(const Layer& layer, const Range& x, const Range& y) {
  std::string json =
      fmt::format(R"({{"mark":"{}","style":"{}","legend":{})",
                  mark_names[static_cast<std::size_t>(layer.mark)], layer.style, json_text(layer.legend));
  const auto add = [&](std::string_view key, const std::vector<double>& values, const Range& axis) {
    if (!values.empty()) json += fmt::format(R"(,"{}":{})", key, json_numbers(values, axis));
  };
  add("x", layer.x, x);
  add("y", layer.y, y);
  add("x2", layer.x2, x);
  add("y2", layer.y2, y);
  if (!layer.texts.empty()) json += R"(,"text":)" + json_array(layer.texts, json_text);
  return json + '}';
}

std::string panel_json(const Panel& panel, const Chart& chart) {
  const Range x = range_of(panel.x, panel, &Layer::x, &Layer::x2);
  const Range y = range_of(panel.y, panel, &Layer::y, &Layer::y2);
  std::vector<const Layer*> layers;
  for (const Layer& layer : panel.layers) {
    if (!layer.x.empty() || !layer.y.empty()) layers.push_back(&layer);
  }
  return fmt::format(
      R"({{"title":{},"subtitle":{},"width":{},"height":{},"x":{},"y":{},"layers":{}}})",
      json_text(panel.title), json_text(panel.subtitle), panel.width > 0 ? panel.width : chart.width,
      panel.height > 0 ? panel.height : chart.height, axis_json(panel.x, x), axis_json(panel.y, y),
      json_array(layers, [&](const Layer* layer) { return layer_json(*layer, x, y); }));
}

}  // namespace

void Range::include(double value) {
  if (std::isfinite(value)) *this = {std::min(low, value), std::max(high, value)};
}

void Range::include(const Range& other) {
  include(other.low);
  include(other.high);
}

Range Range::widened(double share) const {
  const double margin = width() > 0 ? share * width() : std::max(0.5, 0.01 * std::abs(low));
  return is_empty() ? *this : Range{low - margin, high + margin};
}

Layer& Layer::at_x(double row_x) {
  x.push_back(row_x);
  return *this;
}

Layer& Layer::at_y(double row_y) {
  y.push_back(row_y);
  return *this;
}

Layer& Layer::at(double row_x, double row_y) { return at_x(row_x).at_y(row_y); }

Layer& Layer::between(double row_x, double low, double high) {
  y2.push_back(high);
  return at(row_x, low);
}

Layer& Layer::from_to(double from_x, double from_y, double to_x, double to_y) {
  x2.push_back(to_x);
  return between(from_x, from_y, to_y);
}

Layer& Layer::saying(std::string text) {
  texts.push_back(std::move(text));
  return *this;
}

Layer& Layer::along(const Curve& curve) {
  for (std::size_t i = 0; i < curve.x.size(); ++i) at(curve.x[i], curve.y[i]);
  if (mark == Mark::band) y2.resize(y.size());
  return *this;
}

Axis hidden_height() { return {.ticks = Axis::Ticks::none, .starts_at_zero = true}; }

Layer& Panel::add(Mark mark, std::string style, std::string legend) {
  return layers.emplace_back(Layer{mark, std::move(style), std::move(legend)});
}

void Chart::tile(int most_columns) {
  constexpr int page_width = 1040, axis_width = 45, widest = 460;
  const int count = std::max(static_cast<int>(panels.size()), 1);
  const int rows = (count + most_columns - 1) / most_columns;
  columns = (count + rows - 1) / rows;
  const bool has_y_axis = !panels.empty() && panels.front().y.ticks != Axis::Ticks::none;
  width = std::min(page_width / columns - gap - (has_y_axis ? axis_width : 0), widest);
  height = std::max(height, 60 + width / 4);
}

std::string chart_json(const Chart& chart) {
  return fmt::format(R"({{"columns":{},"gap":{},"panels":{}}})", chart.columns, chart.gap,
                     json_array(chart.panels, [&](const Panel& panel) { return panel_json(panel, chart); }));
}

}  // namespace warpfrog::report
