#include "host/cli/grid_results.hpp"

#include <fmt/core.h>

#include "host/cli/layout.hpp"
#include "host/formats/text/text_file.hpp"
#include "host/support/json_writer.hpp"

namespace warpfrog::cli {
namespace {

constexpr std::size_t most_rows = 50;

std::string points_table(const PosteriorGrid& grid) {
  std::vector<Cells> table = {{"point"}};
  for (const GridAxis& axis : grid.axes) table[0].push_back(axis.name);
  table[0].insert(table[0].end(), {"log density", "probability"});
  for (std::size_t index = 0; index < grid.probabilities.size(); ++index) {
    Cells& row = table.emplace_back(Cells{std::to_string(index + 1)});
    for (const double x : grid.point(index)) {
      const GridAxis& axis = grid.axes[row.size() - 1];
      row.push_back(axis.is_integer ? fixed(x, 0) : at_scale(x, axis.values[1] - axis.values[0], 3));
    }
    row.insert(row.end(), {fixed(grid.log_densities[index], 4), fixed(grid.probabilities[index], 6)});
  }
  return lay_out(std::move(table));
}

std::string axes_table(const PosteriorGrid& grid) {
  std::vector<Cells> table = {{"", "from", "to", "points", "mean", "sd", "5%", "50%", "95%", "mode"}};
  const std::vector<double> mode = grid.mode();
  for (std::size_t k = 0; k < grid.axes.size(); ++k) {
    const GridAxis& axis = grid.axes[k];
    const double sd = axis.sd();
    Cells& row = table.emplace_back(
        Cells{axis.name, fmt::format("{}", axis.values.front()), fmt::format("{}", axis.values.back()),
              std::to_string(axis.values.size()), at_scale(axis.mean(), sd, 3), at_scale(sd, sd, 3)});
    for (const double x : {axis.quantile(0.05), axis.quantile(0.5), axis.quantile(0.95), mode[k]})
      row.push_back(axis.is_integer ? fixed(x, 0) : at_scale(x, sd, 3));
  }
  return lay_out(std::move(table));
}

}  // namespace

std::string grid_table(const PosteriorGrid& grid, bool all_rows) {
  const std::size_t size = grid.probabilities.size();
  if (all_rows || size <= most_rows) return points_table(grid) + '\n' + axes_table(grid);
  return fmt::format("{}\n--all prints the {}, and --output writes them as CSV.\n", axes_table(grid),
                     counted(size, "point"));
}

std::string grid_json(const PosteriorGrid& grid) {
  JsonWriter json;
  const std::vector<double> mode = grid.mode();
  json.object([&] {
    json.member("warnings", grid.warnings);
    json.object("summary", [&] {
      for (std::size_t k = 0; k < grid.axes.size(); ++k) {
        const GridAxis& axis = grid.axes[k];
        json.object(axis.name, [&] {
          json.member("mean", axis.mean());
          json.member("sd", axis.sd());
          json.member("q5", axis.quantile(0.05));
          json.member("q50", axis.quantile(0.5));
          json.member("q95", axis.quantile(0.95));
          json.member("mode", mode[k]);
        });
      }
    });
    json.write("axes");
    json.array(grid.axes, [&](const GridAxis& axis) {
      json.object([&] {
        json.member("name", axis.name);
        json.member("values", axis.values);
        json.member("probability", axis.probabilities);
      });
    });
    json.member("log_density", grid.log_densities);
    json.member("probability", grid.probabilities);
  });
  return json.text() + '\n';
}

}  // namespace warpfrog::cli
