#include "host/services/density_parts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/analysis/evaluator.hpp"
#include "host/formats/text/text_file.hpp"
#include "models/stan/observed/attribution.hpp"

namespace warpfrog {
namespace {

std::vector<double> read_point(const std::filesystem::path& path, const Model& model) {
  const Data values = read_values(path, model.program());
  for (const Variable& variable : model.output_variables()) {
    if (variable.role == Variable::Role::parameter && element_count(variable.dims) > 0 &&
        !values.contains(variable.name)) {
      throw UserError(fmt::format("{} has no value for the parameter '{}'", path.string(), variable.name));
    }
  }
  std::vector<double> point(model.dimension());
  model.unconstrain(values, point);
  return point;
}

}  // namespace

SplitDensity density_at_values(const DensityJob& job, const Notify& notify) {
  const Program program = Program::from_file(job.model.program, job.model.include_paths);
  const stan::TaggedModel tagged(program, load_data(job.model.data, program, notify).values, job.seed);
  const std::size_t count = job.values.size();
  std::vector<double> rows;
  for (const std::filesystem::path& path : job.values) {
    std::ranges::copy(read_point(path, tagged.model), std::back_inserter(rows));
  }
  const DrawTable points = DrawTable::of_rows(std::move(rows), 1, count);
  const stan::Attribution attribution(tagged, job.observed);
  std::vector<double> parts(3 * count);
  Evaluator(points, job.device).run(attribution.density_parts(), parts);
  SplitDensity result{attribution.lines()};
  for (std::size_t k = 0; k < count; ++k) {
    result.points.push_back({parts[k], parts[count + k], parts[2 * count + k], points.row(k)});
  }
  return result;
}

}  // namespace warpfrog
