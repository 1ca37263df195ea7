// `density`: a model at a few points, given as unconstrained vectors or as parameters by name.
#include <algorithm>
#include <variant>

#include "host/analysis/evaluator.hpp"
#include "host/formats/data/stan_json.hpp"
#include "host/services/commands/commands.hpp"
#include "models/stan/observed/attribution.hpp"

namespace warpfrog {
namespace {

struct DensityJob {
  ModelFiles model;
  // The unconstrained vectors are in this file, or else they are the variable "points" of `at`.
  std::filesystem::path at_file;
  Data at;
  std::vector<Argument> values;  // each a file or arrays
  std::vector<std::string> observed;
  std::string device = "auto";
  std::uint32_t seed = 0;
};

std::vector<std::vector<double>> read_points(DensityJob& job) {
  const std::string source = job.at.empty() ? job.at_file.string() : option_name("at");
  if (job.at.empty()) {
    TextFile text(job.at_file);
    job.at = read_json_value(text, "points");
  }
  const DataVariable& table = job.at["points"];
  if (!table.fault.empty()) throw UserError(fmt::format("{}: {}", source, table.fault));
  if (table.dims.size() != 2 && table.dims != std::vector{0})
    throw UserError(source + ": expected a list of points, such as [[0.1, 2], [0.3, 4]]");
  std::vector<std::vector<double>> points;
  for (const double* first = table.values.data(); std::ssize(points) < table.dims[0]; first += table.dims[1])
    points.emplace_back(first, first + table.dims[1]);
  return points;
}

std::string density_table(const std::vector<PointDensity>& points) {
  std::vector<Cells> table = {{""}, {"log density"}};
  for (std::size_t p = 0; p < points.size(); ++p) {
    table[0].push_back(fmt::format("point {}", p + 1));
    table[1].push_back(fmt::format("{:.10g}", points[p].log_density));
    for (std::size_t i = 0; i < points[p].gradient.size(); ++i) {
      if (p == 0) table.push_back({fmt::format("gradient[{}]", i + 1)});
      table.at(i + 2).push_back(fmt::format("{:.10g}", points[p].gradient[i]));
    }
  }
  return lay_out(std::move(table));
}

Outcome density_at_points(const Request& request, DensityJob& job, const Notify& notify) {
  const Program program = job.model.load_program();
  const std::vector<std::vector<double>> at = read_points(job);
  const Model model(program, load_data(job.model.data, program, notify).values, job.seed);
  const std::vector<PointDensity> points = evaluate_density(model, at, job.device);
  const auto write_json = [&](JsonWriter& json) {
    json.objects("points", points, [&](const PointDensity& point) {
      json.member("log_density", point.log_density);
      json.member("gradient", point.gradient);
    });
  };
  return request.reply(write_json, [&] { return density_table(points); });
}

std::vector<double> unconstrained(const Argument& given, const Model& model) {
  const Data* const arrays = std::get_if<Data>(&given.value);
  const std::string source = arrays ? option_name("values") : given.text("values");
  const Data values = arrays ? *arrays : read_values(source, model.program());
  for (const Variable& variable : model.output_variables()) {
    if (variable.role == Variable::Role::parameter && element_count(variable.dims) > 0 &&
        !values.contains(variable.name))
      throw UserError(fmt::format("{} has no value for the parameter '{}'", source, variable.name));
  }
  std::vector<double> point(model.dimension());
  model.unconstrain(values, point);
  return point;
}

// The log prior and the log likelihood have every constant, and add up to the log posterior of the parameters
// as they are declared.
Outcome density_at_values(const Request& request, const DensityJob& job, const Notify& notify) {
  const Program program = job.model.load_program();
  const stan::TaggedModel tagged(program, load_data(job.model.data, program, notify).values, job.seed);
  const std::size_t count = job.values.size();
  std::vector<double> rows;
  for (const Argument& given : job.values)
    std::ranges::copy(unconstrained(given, tagged.model), std::back_inserter(rows));
  const DrawTable points = DrawTable::of_rows(std::move(rows), 1, count);
  const stan::Attribution attribution(tagged, job.observed);
  std::vector<double> parts(3 * count);
  Evaluator(points, job.device).run(attribution.density_parts(), parts);
  const double *prior = parts.data(), *likelihood = prior + count, *jacobian = likelihood + count;
  const auto write_json = [&](JsonWriter& json) {
    write_lines(json, attribution.lines());
    std::size_t k = 0;
    json.objects("points", job.values, [&](const Argument&) {
      json.member("log_prior", prior[k]);
      json.member("log_likelihood", likelihood[k]);
      json.member("log_posterior", prior[k] + likelihood[k]);
      json.member("log_jacobian", jacobian[k]);
      json.member("log_density", prior[k] + likelihood[k] + jacobian[k]);
      json.member("unconstrained", points.row(k++));
    });
  };
  return request.reply(write_json, [&] {
    std::vector<Cells> table = {{"point", "log prior", "log likelihood", "log posterior", "log Jacobian"}};
    for (std::size_t k = 0; k < count; ++k) {
      table.push_back({std::to_string(k + 1), fixed(prior[k], 4), fixed(likelihood[k], 4),
                       fixed(prior[k] + likelihood[k], 4), fixed(jacobian[k], 4)});
    }
    return lines_text(attribution.lines(), "\n") + lay_out(std::move(table));
  });
}

}  // namespace

void define_density(Request& request) {
  auto& job = request.hold<DensityJob>();
  request.summary = "Evaluate the log density and its gradient at given points";
  request.examples = R"(Examples:
  echo '[[0], [1.5]]' > points.json
  warpfrog density coin.stan --data coin.json --at points.json
  echo '{"theta": 0.4}' > values.json
  warpfrog density coin.stan --data coin.json --values values.json)";
  const auto take_values = [&job](Argument& argument) { job.values.push_back(std::move(argument)); };
  request.add(model_options(job.model));
  request.add(
      {{"at", text_or_arrays("at", job.at_file, job.at), "POINTS.json", "A list of unconstrained vectors"},
       {"values", Option::Input{take_values, true}, "FILE",
        "Parameters by name, for the log prior and log likelihood; may be repeated"},
       observed_option(job.observed),
       {"seed", &job.seed, "N", "The seed for transformed data (0)"},
       device_option(job.device)});
  request.option("at").excludes = "values";
  request.work = [&](const Listener& listener) {
    if (request.has("values")) return density_at_values(request, job, listener.note);
    if (request.has("observed"))
      throw UserError(option_name("observed") + " requires " + option_name("values"));
    if (!request.has("at"))
      throw UserError("density needs " + option_name("at") + " or " + option_name("values"));
    return density_at_points(request, job, listener.note);
  };
}

}  // namespace warpfrog
