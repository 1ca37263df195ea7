// A plot as numbers: a grid of panels, each with two axes and layers of marks. page/spec.js hands it to Vega.
#pragma once

#include <cmath>
#include <list>
#include <string>
#include <vector>

namespace warpfrog::report {

struct Range {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  // Ignores a value that is not finite.
  void include(double value);
  void include(const Range& other);
  bool is_empty() const { return low > high; }
  double width() const { return high - low; }
  // Adds `share` of the width at each end. A range of one value gets some room too.
  Range widened(double share = 0.04) const;
};

struct Curve {
  std::vector<double> x;
  std::vector<double> y;
};

// page/spec.js says which of x, y, x2 and y2 each mark reads.
enum class Mark { line, band, box, point, segment, vertical, horizontal, tick, text };

// A row with a number that is not finite is not drawn, and breaks a line.
struct Layer {
  Mark mark;
  std::string style;   // a key of page/styles.js
  std::string legend;  // none if empty
  std::vector<double> x, y, x2, y2;
  std::vector<std::string> texts;  // none, or a tooltip for each row

  Layer& at(double row_x, double row_y);
  Layer& at_x(double row_x);
  Layer& at_y(double row_y);
  Layer& between(double row_x, double low, double high);
  Layer& from_to(double from_x, double from_y, double to_x, double to_y);
  Layer& saying(std::string text);
  // Adds the curve's points. For a band, the area lies between the curve and zero.
  Layer& along(const Curve& curve);
  Layer& gap() { return at(NAN, NAN); }
};

struct Axis {
  enum class Ticks { numbers, integers, unlabelled, none };

  std::string title;
  Ticks ticks = Ticks::numbers;
  // If the range is empty, the axis spans the layers with a margin.
  Range range;
  bool starts_at_zero = false;
  // The labels of categories, which stand at 0, 1, 2 and so on.
  std::vector<std::string> labels;
};

// Makes an axis for heights whose scale says nothing, such as those of a density.
Axis hidden_height();

// A panel without layers is a gap in the grid.
struct Panel {
  std::string title;
  std::string subtitle;
  Axis x;
  Axis y;
  int width = 0;  // in pixels; the chart's if 0
  int height = 0;
  std::list<Layer> layers;  // later ones are on top

  Layer& add(Mark mark, std::string style, std::string legend = "");
};

struct Chart {
  std::string id;  // lower-case letters and hyphens
  std::string title;
  std::string reading;  // tells the reader how to read the chart
  int columns = 1;
  int width = 0;  // of a panel, in pixels
  int height = 0;
  int gap = 20;
  std::list<Panel> panels;

  Panel& add(Panel panel) { return panels.emplace_back(std::move(panel)); }
  // Adds a sentence to `reading`.
  void remark(const std::string& sentence) {
    reading += reading.empty() || sentence.empty() ? sentence : " " + sentence;
  }
  // Sizes the panels so that up to `most_columns` of them fill the page's width.
  void tile(int most_columns);
};

// The JSON is safe inside a script element. Numbers are rounded to a ten-thousandth of their axis.
std::string chart_json(const Chart& chart);

}  // namespace warpfrog::report
