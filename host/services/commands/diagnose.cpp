// `diagnose`: a closer look at how the chains mixed.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "host/analysis/diagnose.hpp"
#include "host/services/commands/commands.hpp"

namespace warpfrog {
namespace {

using Elements = std::vector<ElementProfile>;

// More chains or elements would not fit in a terminal.
constexpr std::size_t most_chains = 4, most_elements = 10;

// Draws numbers from 0 to `top` as a row of bars.
std::string bars(const std::vector<double>& heights, double top) {
  constexpr std::array glyphs = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::string text;
  for (const double height : heights) {
    text += glyphs[static_cast<std::size_t>(
        std::fmin(std::fmax(height / top * glyphs.size(), 0), glyphs.size() - 1))];
  }
  return text;
}

std::string section(std::string_view title, std::vector<Cells> table) {
  return fmt::format("\n{}{}", wrapped(title), lay_out(std::move(table)));
}

std::string autocorrelation_section(const Elements& elements) {
  const std::size_t last = elements[0].autocorrelations.size() - 1;
  std::vector<std::size_t> lags;
  for (const std::size_t lag : {1, 2, 3, 5, 10, 20, 50, 100, 200, 500, 1000}) {
    if (lag < last) lags.push_back(lag);
  }
  lags.push_back(last);
  std::vector<Cells> table = {{"lag"}};
  for (const std::size_t lag : lags) table[0].push_back(std::to_string(lag));
  for (const ElementProfile& element : elements) {
    Cells& row = table.emplace_back(Cells{element.label});
    for (const std::size_t lag : lags) row.push_back(fixed(element.autocorrelations[lag], 2));
  }
  return section("Autocorrelation, which should soon fall to 0", std::move(table));
}

std::string quantile_section(const Elements& elements) {
  std::vector<Cells> table = {{"quantile"}};
  for (const double probability : ess_probabilities)
    table[0].push_back(fmt::format("{:g}%", 100 * probability));
  for (const ElementProfile& element : elements) {
    Cells& row = table.emplace_back(Cells{element.label});
    for (const double ess : element.quantile_ess) row.push_back(fixed(ess, 0));
  }
  return section("ESS by quantile, which is low where the chains get stuck", std::move(table));
}

std::string growth_section(const Elements& elements) {
  std::vector<Cells> table = {{"draws per chain"}};
  for (const EssSoFar& step : elements[0].ess_growth) table[0].push_back(std::to_string(step.draws));
  for (const ElementProfile& element : elements) {
    Cells& row = table.emplace_back(Cells{element.label});
    for (const EssSoFar& step : element.ess_growth) row.push_back(fixed(std::fmin(step.bulk, step.tail), 0));
  }
  return section("The lesser of bulk and tail ESS, which should grow in proportion to the draws",
                 std::move(table));
}

// Picks the `most_chains` chains with the least keys. If there are no more than that, they keep their order.
std::vector<std::size_t> chains_to_show(const std::vector<double>& keys) {
  std::vector<std::size_t> chains(keys.size());
  std::iota(chains.begin(), chains.end(), 0);
  if (chains.size() <= most_chains) return chains;
  std::ranges::stable_sort(chains, {}, [&](std::size_t chain) { return std::fmax(keys[chain], -HUGE_VAL); });
  chains.resize(most_chains);
  return chains;
}

std::string rank_section(const Diagnosis& diagnosis) {
  const bool has_all = diagnosis.chains <= most_chains;
  std::vector<Cells> table = {{""}};
  for (std::size_t i = 0; i < std::min(diagnosis.chains, most_chains); ++i)
    table[0].emplace_back("chain, ranks");
  for (const ElementProfile& element : diagnosis.elements) {
    std::vector<double> evenness;
    for (const std::vector<double>& counts : element.rank_histograms) {
      evenness.push_back(-std::inner_product(counts.begin(), counts.end(), counts.begin(), 0.0));
    }
    const double expected =
        static_cast<double>(diagnosis.draws) / static_cast<double>(element.rank_histograms[0].size());
    Cells& row = table.emplace_back(Cells{element.label});
    for (const std::size_t chain : chains_to_show(evenness)) {
      row.push_back(fmt::format("{} {}", chain + 1, bars(element.rank_histograms[chain], 2.25 * expected)));
    }
  }
  return section(
      fmt::format("Rank histograms{}, which should be flat", has_all ? "" : " of the most uneven chains"),
      std::move(table));
}

std::string density_section(const Elements& elements) {
  constexpr std::size_t width = 48;
  std::vector<Cells> table = {{"", "from", "density", "to", "mode"}};
  for (const ElementProfile& element : elements) {
    const KernelDensity estimate = element.density.value_or(KernelDensity());
    if (estimate.x.empty()) {
      table.push_back({element.label, "-", "a constant", "-", "-"});
      continue;
    }
    const std::size_t points = estimate.x.size();
    std::vector<double> heights(std::min(width, points));
    for (std::size_t i = 0; i < points; ++i) {
      double& height = heights[i * heights.size() / points];
      height = std::max(height, estimate.density[i]);
    }
    const auto peak = std::ranges::max_element(estimate.density);
    const auto number = [&](double x) { return at_scale(x, estimate.x.back() - estimate.x.front(), 3); };
    table.push_back({element.label, number(estimate.x.front()), bars(heights, *peak),
                     number(estimate.x.back()), number(estimate.x[peak - estimate.density.begin()])});
  }
  return section("Kernel density estimates", std::move(table));
}

std::string energy_section(const std::vector<double>& e_bfmi) {
  std::vector<Cells> table = {{"chain"}, {"E-BFMI"}};
  for (const std::size_t chain : chains_to_show(e_bfmi)) {
    table[0].push_back(std::to_string(chain + 1));
    table[1].push_back(fixed(e_bfmi[chain], 2));
  }
  return section(fmt::format("E-BFMI{}: below 0.3, the sampler is slow to reach the tails",
                             e_bfmi.size() > most_chains ? " of the lowest chains" : ""),
                 std::move(table));
}

void write_profile(JsonWriter& json, const ElementProfile& element) {
  if (element.label != element.name) json.member("label", element.label);
  if (!element.autocorrelations.empty()) json.statistics("autocorrelation", element.autocorrelations);
  if (!element.quantile_ess.empty()) {
    json.object("ess_quantile", [&] {
      json.statistics("probability", ess_probabilities);
      json.statistics("ess", element.quantile_ess);
    });
  }
  if (!element.ess_growth.empty()) {
    json.objects("ess_growth", element.ess_growth, [&](const EssSoFar& step) {
      json.member("draws", step.draws);
      json.statistic("ess_bulk", step.bulk);
      json.statistic("ess_tail", step.tail);
    });
  }
  if (!element.rank_histograms.empty()) json.member("ranks", element.rank_histograms);
  if (!element.density) return;
  const KernelDensity& estimate = *element.density;
  json.object("kde", [&] {
    json.statistic("bandwidth", estimate.bandwidth);
    json.member("x", estimate.x);
    json.member("density", estimate.density);
  });
}

std::string diagnosis_tables(const Diagnosis& diagnosis) {
  std::string text = shape_of(diagnosis.chains, diagnosis.draws) + '\n';
  const Elements& elements = diagnosis.elements;
  if (diagnosis.omitted > 0) {
    text += fmt::format("These are the {} elements with the least ESS, of {}. {} or {} shows more.\n",
                        elements.size(), elements.size() + diagnosis.omitted, option_name("all"),
                        option_with("only", "NAME"));
  }
  if (!diagnosis.not_finite.empty()) {
    text += wrapped(fmt::format("Left out for draws that are not finite: {}.", listed(diagnosis.not_finite)));
  }
  if (!elements.empty()) {
    if (!elements[0].autocorrelations.empty()) text += autocorrelation_section(elements);
    if (!elements[0].quantile_ess.empty()) text += quantile_section(elements);
    if (!elements[0].ess_growth.empty()) text += growth_section(elements);
    if (!elements[0].rank_histograms.empty()) text += rank_section(diagnosis);
    if (elements[0].density) text += density_section(elements);
  }
  if (!diagnosis.e_bfmi.empty()) text += energy_section(diagnosis.e_bfmi);
  return text;
}

void write_result(JsonWriter& json, const Diagnosis& diagnosis) {
  json.member("chains", diagnosis.chains);
  json.member("draws", diagnosis.draws);
  if (!diagnosis.e_bfmi.empty()) json.statistics("e_bfmi", diagnosis.e_bfmi);
  json.member("not_finite", diagnosis.not_finite);
  json.object("variables", [&] {
    for (const ElementProfile& element : diagnosis.elements) {
      json.object(element.name, [&] { write_profile(json, element); });
    }
  });
}

}  // namespace

void define_diagnose(Request& request) {
  auto& job = request.hold<DiagnoseJob>();
  request.summary = "Look closer at how the chains mixed";
  request.examples = R"(Examples:
  warpfrog diagnose hierarchical.nc
  warpfrog diagnose hierarchical.nc --only tau --show ess-quantile,ranks --json)";
  request.add(
      {fits_option(job.files),
       {"show", Option::Names{&job.show}, "PART,...",
        "autocorrelation, ess-quantile, ess-growth, ranks, kde, energy (all)",
        one_of({"autocorrelation", "ess-quantile", "ess-growth", "ranks", "kde", "energy"})},
       {"only", Option::Names{&job.only}, "NAME,...", "The variables to look at (the parameters)"},
       all_option(request.view),
       discard_option(job.selection),
       thin_option(job.selection),
       {"lags", &job.lags, "N", fmt::format("The last lag of the autocorrelation ({})", job.lags)},
       {"bins", &job.bins, "N", fmt::format("Bins of a rank histogram ({})", job.bins), between(2, 1000)},
       {"points", &job.points, "N", fmt::format("Points of a density estimate ({})", job.points),
        between(2, 10000)}});
  request.work = [&](const Listener&) {
    if (!request.view.wants_json && !request.view.all_rows && job.only.empty())
      job.most_elements = most_elements;
    const Diagnosis result = diagnose(job);
    return request.reply([&](JsonWriter& json) { write_result(json, result); },
                         [&] { return diagnosis_tables(result); });
  };
}

}  // namespace warpfrog
