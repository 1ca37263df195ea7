// `grid`: the posterior at evenly spaced values of up to three parameters.
#include "host/analysis/grid.hpp"
#include "host/services/commands/commands.hpp"

namespace warpfrog {
namespace {

constexpr std::size_t most_points_shown = 50;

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

std::string grid_table(const PosteriorGrid& grid, bool all_rows) {
  const std::size_t size = grid.probabilities.size();
  if (all_rows || size <= most_points_shown) return points_table(grid) + '\n' + axes_table(grid);
  return fmt::format("{}\n{} prints the {}, and {} writes them as CSV.\n", axes_table(grid),
                     option_name("all"), counted(size, "point"), option_name("output"));
}

void write_result(JsonWriter& json, const PosteriorGrid& grid) {
  const std::vector<double> mode = grid.mode();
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
  json.objects("axes", grid.axes, [&](const GridAxis& axis) {
    json.member("name", axis.name);
    json.member("values", axis.values);
    json.member("probability", axis.probabilities);
  });
  json.member("log_density", grid.log_densities);
  json.member("probability", grid.probabilities);
}

}  // namespace

void define_grid(Request& request) {
  auto& job = request.hold<GridJob>();
  request.summary = "Compute the posterior of up to three parameters on a grid";
  request.examples = R"(Examples:
  warpfrog grid coin.stan --data coin.json --points 21
  warpfrog grid line.stan --data line.csv --range intercept=0:3 --range slope=0:1 --range scatter=0:2:50)";
  request.add(model_options(job.model));
  request.add({{"range", &job.options.ranges, "NAME=LOW:HIGH[:N]",
                "A parameter's range and points (its declared bounds)"},
               {"points", &job.options.points, "N", "Points along each real axis (1001, 201 or 61)"},
               {"output", &job.output, "FILE.csv", "Also write every point as CSV"},
               {"seed", &job.seed, "N", "The seed for transformed data (0)"},
               all_option(request.view, "Print every point"),
               device_option(job.options.device)});
  request.work = [&](const Listener& listener) {
    const PosteriorGrid grid = run_grid(job, listener.note);
    Outcome outcome = request.reply([&](JsonWriter& json) { write_result(json, grid); },
                                    [&] { return grid_table(grid, request.view.all_rows); }, grid.warnings);
    outcome.table_has_warnings = false;
    return outcome;
  };
}

}  // namespace warpfrog
