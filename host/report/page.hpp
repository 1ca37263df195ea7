// The report's HTML. All text passes through here, and is escaped.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "host/report/chart.hpp"

namespace warpfrog::report {

struct Cell {
  std::string text;
  bool is_flagged = false;
};

// The first row is the header.
using Table = std::vector<std::vector<Cell>>;

struct Section {
  std::string id;    // lower-case letters and hyphens
  std::string name;  // its link in the page's menu, if any
  std::string title;
  std::string prefix;  // starts its charts' ids, to tell one fit's from another's
  std::string owner;   // the fit that it is about, where there are several
  std::string html;
  std::vector<std::string> plots;      // the ids of its plots
  std::vector<std::string> omissions;  // "what: why"

  void paragraph(std::string_view text);
  void note(std::string_view text);
  void table(const Table& rows);
  void plot(const Chart& chart);
  void omit(std::string_view what, std::string_view why);
  // Runs `add`. If that fails, records why `what` is missing and goes on.
  void attempt(std::string_view what, const std::function<void()>& add);
};

// The verdict on a fit, with which the page opens.
struct Judgement {
  bool is_good = false;
  std::string headline;
  std::string facts;
  std::vector<std::string> warnings;
  std::vector<std::string> findings;  // about the model; the other members are about the sampler
};

std::string page_html(std::string_view title, const std::vector<Judgement>& verdicts,
                      const std::vector<Section>& sections);

// Cuts the middle out of a name that is too long for a table or a plot.
std::string shortened(const std::string& name);

}  // namespace warpfrog::report
