#include "host/formats/fit/write_csv_fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <fstream>
#include <functional>
#include <system_error>

#include "models/library/value.hpp"

namespace warpfrog {
namespace {

struct Column {
  std::string name;
  // Computes the cell from its row, which is chain * draws + draw, and the fit's values in that row.
  std::function<double(std::size_t, const double*)> at;
};

using Columns = std::vector<Column>;

// Spreadsheets run a cell that starts like a formula, even in quotes, and take an apostrophe to mean text.
std::string text_field(std::string text) {
  const std::size_t first = text.find_first_not_of(' ');
  if (first != std::string::npos && text.find_first_of("=+-@\t\r", first) == first) text.insert(0, "'");
  if (text.find_first_of(",;\t|#\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

// R, pandas, data.table and Stan all read these spellings. Whole numbers have no exponent.
void append_number(std::string& line, double value) {
  if (!std::isfinite(value)) {
    line += std::isnan(value) ? "NaN" : value > 0 ? "Inf" : "-Inf";
    return;
  }
  std::array<char, 32> text{};
  const bool is_whole = value == std::floor(value) && std::abs(value) <= 0x1p31;
  line.append(text.data(), is_whole ? std::to_chars(text.begin(), text.end(), static_cast<long>(value)).ptr
                                    : std::to_chars(text.begin(), text.end(), value).ptr);
}

struct Comments {
  std::string above_header;
  std::string below_header;
  std::string at_end;
};

void write_csv(const std::filesystem::path& path, const Columns& columns, const DrawTable& values,
               IndexRange chains, const Comments& comments = {}) {
  std::ofstream file(path, std::ios::binary);
  std::string line;
  for (const Column& column : columns) line += text_field(column.name) + ',';
  line.back() = '\n';
  file << comments.above_header << line << comments.below_header;
  const std::size_t most_rows = std::min<std::size_t>(values.block(), 1 << 20) / (values.width() + 1);
  for_each_run({{0, values.width()}, chains, {0, values.draws()}}, most_rows, [&](const DrawBox& box) {
    const std::vector<double> rows = values.part(box).by_row();
    const std::size_t first = box.chains.first * values.draws() + box.draws.first;
    for (std::size_t row = 0; row < box.rows(); ++row) {
      line.clear();
      for (const Column& column : columns) {
        append_number(line, column.at(first + row, rows.data() + row * values.width()));
        line += ',';
      }
      line.back() = '\n';
      if (!(file << line)) throw std::system_error(errno, std::generic_category());
    }
  });
  file << comments.at_end;
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category());
}

template <class Number>
Column column_of(std::string name, const Number* values) {
  return {std::move(name),
          [values](std::size_t row, const double*) { return static_cast<double>(values[row]); }};
}

Column column_of(std::string name, std::size_t element) {
  return {std::move(name), [element](std::size_t, const double* values) { return values[element]; }};
}

Columns sampler_columns(const SampleStats& stats) {
  constexpr std::array<std::string_view, 7> order = {
      "lp__", "accept_stat__", "stepsize__", "treedepth__", "n_leapfrog__", "divergent__", "energy__"};
  Columns columns;
  for (const std::string_view wanted : order) {
    for_each_sample_stat(stats, [&](const char*, const char* name, const auto& values) {
      if (name == wanted && !values.empty()) columns.push_back(column_of(name, values.data()));
    });
  }
  return columns;
}

// `theta[1,2]` is "theta.1.2", and the tuple member `x.2` is "x:2".
std::string cmdstan_name(std::string name) {
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (name[i] == '.' && std::isdigit(static_cast<unsigned char>(name[i + 1]))) name[i] = ':';
    if (name[i] == '[' || name[i] == ',') name[i] = '.';
  }
  std::erase(name, ']');
  return name;
}

// Calls `visit(variable, indexes, its column among the values)` for each element.
template <class Visit>
void for_each_element(const Draws& run, bool first_index_fastest, Visit visit) {
  std::size_t first = 0;
  for (const Variable& variable : run.variables) {
    std::vector<int> dims = variable.dims;
    if (first_index_fastest) std::ranges::reverse(dims);
    const std::size_t count = element_count(dims);
    for (std::size_t i = 0; i < count; ++i) {
      std::vector<int> indexes = indexes_at(i, dims);
      if (first_index_fastest) std::ranges::reverse(indexes);
      std::size_t offset = 0;
      for (std::size_t d = 0; d < dims.size(); ++d) offset = offset * variable.dims[d] + indexes[d] - 1;
      visit(variable, indexes, first + offset);
    }
    first += count;
  }
}

// Readers of CmdStan's files require some settings that warpfrog lacks, such as `init`. A line for the metric
// is written too, because brms cannot read more than four chains without it.
Comments cmdstan_comments(const Fit& fit, std::size_t chain, std::string model_name) {
  const SampleResult& run = fit.run;
  const auto is_odd = [](unsigned char c) { return !std::isalnum(c); };
  std::ranges::replace_if(model_name, is_odd, '_');
  const double step_size = run.stats.step_size.empty() ? 1 : run.stats.step_size[chain * run.draws];
  return {
      fmt::format(R"(# stan_version_major = 2
# stan_version_minor = 39
# stan_version_patch = 0
# warpfrog_version = {}
# model = {}_model
# method = sample
#   sample
#     num_samples = {}
#     num_warmup = {}
#     save_warmup = 0
#     thin = 1
#     algorithm = hmc
#       hmc
#         engine = nuts
#           nuts
#             max_depth = {}
#         metric = diag_e
#         stepsize = {}
#     num_chains = 1
# id = {}
# init = 2
# random
#   seed = {}
)",
                  WARPFROG_VERSION, model_name, run.draws, run.warmup, fit.max_depth > 0 ? fit.max_depth : 10,
                  step_size, chain + 1, fit.seed),
      fmt::format(
          "# Adaptation terminated\n# Step size = {}\n# Diagonal elements of inverse mass matrix:\n# NaN\n",
          step_size),
      "# \n#  Elapsed Time: 0 seconds (Warm-up)\n#                0 seconds (Sampling)\n"
      "#                0 seconds (Total)\n# \n"};
}

}  // namespace

void write_cmdstan_csv(const std::filesystem::path& path, const Fit& fit, std::size_t chain,
                       const std::string& model_name) {
  const Draws& run = fit.run;
  Columns columns = sampler_columns(run.stats);
  // CmdStan also writes zeros where it has no density.
  if (run.stats.lp.empty())
    columns.insert(columns.begin(), {"lp__", [](std::size_t, const double*) { return 0.0; }});
  for_each_element(
      run, true, [&](const Variable& variable, std::span<const int> indexes, std::size_t element) {
        columns.push_back(column_of(cmdstan_name(element_name(variable.name, indexes)), element));
      });
  write_csv(path, columns, run.values, {chain, 1}, cmdstan_comments(fit, chain, model_name));
}

void write_tidy_csv(const std::filesystem::path& path, const Fit& fit, bool use_labels) {
  const Draws& run = fit.run;
  // R's posterior spells them with a dot, which no Stan variable can start with.
  const auto is_taken = [](const Variable& v) { return v.name == "chain" || v.name == "draw"; };
  const std::string prefix = std::ranges::any_of(run.variables, is_taken) ? "." : "";
  Columns columns = {{prefix + "chain", [&](std::size_t row, const double*) { return row / run.draws + 1; }},
                     {prefix + "draw", [&](std::size_t row, const double*) { return row % run.draws + 1; }}};
  for_each_element(run, false,
                   [&](const Variable& variable, std::span<const int> indexes, std::size_t element) {
                     const Labels& labels = labels_of(fit.labels, use_labels ? variable.name : "");
                     columns.push_back(column_of(element_name(variable.name, indexes, labels), element));
                   });
  std::ranges::move(sampler_columns(run.stats), std::back_inserter(columns));
  write_csv(path, columns, run.values, {0, run.chains});
}

}  // namespace warpfrog
