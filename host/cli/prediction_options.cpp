// The options of the commands that draw outcomes.
#include <fmt/core.h>

#include "host/cli/declarations.hpp"
#include "host/formats/text/text_file.hpp"

namespace warpfrog::cli {
namespace {

constexpr const char* prior_examples = R"(Examples:
  warpfrog prior coin.stan --data coin.json
  warpfrog prior hierarchical.nc --draws 10000 -o prior.nc)";

constexpr const char* predict_examples = R"(Examples:
  warpfrog predict regression.nc
  warpfrog predict regression.nc --data new.json --interval 0.95 -o predictions.nc
  warpfrog predict linear.nc quadratic.nc --weights 0.3,0.7
  warpfrog predict regression.nc --program more_quantities.stan)";

constexpr const char* check_examples = R"(Examples:
  warpfrog check regression.nc
  warpfrog check regression.nc --data held_out.json --json)";

void add_predictive(Command& command, PointwiseOptions& options, double& mass, Arguments& arguments) {
  add_observed(command, options.observed);
  add_number<double>(command, "--interval", mass,
                     fmt::format("The mass of the central intervals ({})", mass));
  command.add_flag("--all", arguments.table.all_rows, "Print every row of a long table");
  add_common(command, options.device, arguments);
}

void add_prior(Command& command, PriorJob& job, Arguments& arguments) {
  add_model(command, job.model, "The Stan program, or a fit");
  add_number<int>(command, "--draws", job.draws,
                  fmt::format("Independent draws, or the ESS where NUTS is needed ({})", job.draws));
  add_number<std::uint32_t>(command, "--seed", job.options.seed, "The seed (random, or the fit's)");
  add_text(command, "-o,--output", "FILE.nc", job.output, "Where to write the draws (nowhere)");
  add_predictive(command, job.options, job.mass, arguments);
}

void add_predict(Command& command, PredictJob& job, Arguments& arguments) {
  add_list(command, "FIT", "FILE...", job.fits, "A fit, or several to average").takes_many().required();
  const auto keep_weights = [&job](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) job.weights.push_back(parse_number(text).value_or(undefined));
  };
  command.add_values("--weights", "X,...", keep_weights, "One for each fit (by stacking)").split_at_commas();
  add_sources(command, job.changes);
  command.add_flag("--generate", job.generate, "Run generated quantities in place of drawing outcomes");
  add_text(command, "--program", "FILE", job.changes.program,
           "Run those of a program with the same parameters");
  add_number<std::uint32_t>(command, "--seed", job.options.seed, "The seed (the fit's)");
  add_text(command, "-o,--output", "FILE.nc", job.output, "Where to write the draws (nowhere)");
  add_predictive(command, job.options, job.mass, arguments);
}

void add_check(Command& command, CheckJob& job, Arguments& arguments) {
  add_text(command, "FIT", "FILE", job.fit, "The fit").required();
  add_data(command, job.data);
  add_number<std::uint32_t>(command, "--seed", job.options.seed, "The seed (the fit's)");
  add_predictive(command, job.options, job.mass, arguments);
}

}  // namespace

void add_prediction_commands(Command& app, Arguments& arguments) {
  add_command(app, arguments, add_prior, "prior", "Draw parameters and data from a model's prior",
              prior_examples);
  add_command(app, arguments, add_predict, "predict",
              "Draw outcomes from a fit, for its own data or new data", predict_examples);
  add_command(app, arguments, add_check, "check",
              "Compare a fit's predictions with its data, or with held-out data", check_examples);
}

}  // namespace warpfrog::cli
