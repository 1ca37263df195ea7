#include "host/cli/arguments.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "host/files/text_file.hpp"
#include "models/error.hpp"

namespace warpfrog::cli {
namespace {

constexpr const char* overview = R"(Examples:
  warpfrog sample coin.stan --data coin.json
  warpfrog summary coin.nc
  warpfrog sample --help

Exit status: 0 done, 1 the machine failed, 2 a fault in the program, data or options,
3 the fit was written but has not converged, 130 interrupted.)";

constexpr const char* sample_examples = R"(Examples:
  warpfrog sample coin.stan --data coin.json
  warpfrog sample hierarchical.stan --data farms.csv --ess 4000 --seed 1
  warpfrog sample regression.stan --data farms.csv --columns y=yield --columns x=rain,farm
  warpfrog sample mixture.stan --data mixture.json --chains 2048 --draws 100 --json
  warpfrog sample coin.stan --data coin.json --sampler hmc --steps 10 --step-size 0.2 --warmup 0)";

constexpr const char* density_examples = R"(Examples:
  echo '[[0], [1.5]]' > points.json
  warpfrog density coin.stan --data coin.json --at points.json
  echo '{"theta": 0.4}' > values.json
  warpfrog density coin.stan --data coin.json --values values.json)";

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

constexpr const char* grid_examples = R"(Examples:
  warpfrog grid coin.stan --data coin.json --points 21
  warpfrog grid line.stan --data line.json --range slope=-1:1 --range sigma=0:3:50 --output grid.csv)";

constexpr const char* bench_examples = R"(Examples:
  warpfrog bench regression.stan --data regression.json
  warpfrog bench mixture.stan --data mixture.json --device cpu --chains 256 --seconds 1 --json)";

constexpr const char* summary_examples = R"(Examples:
  warpfrog summary hierarchical.nc --only level,tau --hdi 0.9
  warpfrog summary output_1.csv output_2.csv output_3.csv output_4.csv --json)";

constexpr const char* diagnose_examples = R"(Examples:
  warpfrog diagnose hierarchical.nc
  warpfrog diagnose hierarchical.nc --only tau --show ess-quantile,ranks --json)";

constexpr const char* loo_examples = R"(Examples:
  warpfrog loo regression.nc --pit
  warpfrog loo output_1.csv output_2.csv output_3.csv output_4.csv --json)";

constexpr const char* compare_examples = R"(Examples:
  warpfrog compare linear.nc quadratic.nc
  warpfrog compare linear.nc cmdstan_folder --criterion waic --weights pseudo-bma+)";

constexpr const char* export_examples = R"(Examples:
  warpfrog export hierarchical.nc --output draws.csv --only level,tau --labels
  warpfrog export hierarchical.nc --output chain.csv --format cmdstan
  warpfrog export hierarchical.nc --output full.nc --groups log_likelihood,posterior_predictive)";

// CLI11 would read "010" as eight, and "" as zero.
template <class Number, class Target>
CLI::Option* add_number(CLI::App& command, const std::string& name, Target& target, const std::string& help) {
  const auto convert = [&target, name](const std::string& text) {
    const double value = parse_number(text).value_or(undefined);
    using Limits = std::numeric_limits<Number>;
    if (!std::isfinite(value)) throw UserError(fmt::format("{} needs a number, not {}", name, excerpt(text)));
    if (Limits::is_integer && (value != std::floor(value) || value < 0 || value > Limits::max())) {
      throw UserError(fmt::format("{} needs a whole number from 0 to {}, not {}", name, Limits::max(), text));
    }
    target = static_cast<Number>(value);
  };
  return command.add_option_function<std::string>(name, convert, help)
      ->option_text(std::is_integral_v<Number> ? "N" : "X");
}

template <class Target>
CLI::Option* add_text(CLI::App& command, const std::string& name, const std::string& kind, Target& target,
                      const std::string& help) {
  const auto keep = [&target](const std::string& text) { target = text; };
  return command.add_option_function<std::string>(name, keep, help)->option_text(kind);
}

// One value each time that it is given, so that it cannot swallow the model's name.
template <class Target>
CLI::Option* add_list(CLI::App& command, const std::string& name, const std::string& kind, Target& target,
                      const std::string& help) {
  const auto keep = [&target](const std::vector<std::string>& texts) {
    target.assign(texts.begin(), texts.end());
  };
  return command.add_option_function<std::vector<std::string>>(name, keep, help)
      ->allow_extra_args(false)
      ->option_text(kind);
}

void add_data(CLI::App& command, DataSources& data) {
  add_list(command, "-d,--data", "FILE", data.files, "Data as JSON, CSV or an R dump; may be repeated");
  add_list(command, "--set", "NAME=VALUE", data.values, "A data variable, as a number or a JSON array");
  add_list(command, "--columns", "NAME=COLUMN,...", data.columns, "A vector or matrix from CSV columns");
}

void add_sources(CLI::App& command, ModelFiles& model) {
  add_data(command, model.data);
  add_list(command, "--include-path", "DIR", model.include_paths, "Where #include looks; may be repeated");
}

void add_model(CLI::App& command, ModelFiles& model, const std::string& help = "The Stan program") {
  add_text(command, "MODEL", "FILE", model.program, help)->required();
  add_sources(command, model);
}

CLI::Option* add_observed(CLI::App& command, std::vector<std::string>& observed) {
  return add_list(command, "--observed", "NAME,...", observed,
                  "The observed data (what is left of a distribution)")
      ->delimiter(',');
}

void add_json(CLI::App& command, Arguments& arguments) {
  command.add_flag("--json", arguments.json, "Print one JSON object in place of tables");
}

void add_common(CLI::App& command, std::string& device, Arguments& arguments) {
  add_text(command, "--device", "auto|cpu|cuda", device, "Where to compute (auto)");
  add_json(command, arguments);
}

CLI::App* add_sample(CLI::App& app, SampleJob& job, Arguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("sample", "Draw from a model's posterior, write the fit and judge it");
  SampleOptions& options = job.options;
  options.seed = random_seed();
  add_model(command, job.model);
  add_text(command, "-o,--output", "FIT.nc", job.output, "The fit (the model's name, in this folder)");
  add_common(command, options.device, arguments);
  add_text(command, "--precision", "double|single", options.precision,
           "Single is for GPUs with slow doubles (double)");
  add_text(command, "--sampler", "NAME", options.sampler, "nuts, chees, hmc, metropolis or slice (nuts)");
  add_number<int>(command, "--chains", options.chains, "Chains (chosen for the device)");
  add_number<int>(command, "--warmup", options.warmup, "Warm-up iterations per chain (as many as needed)");
  CLI::Option* draws =
      add_number<int>(command, "--draws", options.draws, "Draws per chain (as many as --ess needs)");
  add_number<double>(command, "--ess", options.ess,
                     fmt::format("Bulk and tail ESS to reach ({})", options.ess))
      ->excludes(draws);
  add_number<std::uint32_t>(command, "--seed", options.seed, "The seed (random, and stored in the fit)");
  add_number<int>(command, "--threads", options.threads, "CPU threads (all cores)");
  add_text(command, "--init", "RADIUS|FILE", job.init,
           fmt::format("Starts: uniform within a radius, or values for all chains or for each ({})",
                       options.init_radius));
  add_number<double>(command, "--target-accept", options.target_accept,
                     "The acceptance rate that warm-up aims at");
  add_number<int>(command, "--max-depth", options.max_depth,
                  fmt::format("The deepest NUTS tree ({})", default_max_depth));
  add_number<int>(command, "--steps", options.steps,
                  "Leapfrog steps of hmc (jittered around a quarter period)");
  add_number<double>(command, "--step-size", options.step_size, "A fixed step size (adapted)");
  add_text(command, "--metric", "KIND|FILE", job.metric,
           "auto, diag, dense, low-rank, or a file with inv_metric (auto)");
  add_number<int>(command, "--thin", options.thin,
                  "Keep one draw in N (1, or more for metropolis and slice)");
  add_list(command, "--keep", "NAME,...", options.keep, "The variables to store (all)")->delimiter(',');
  command.add_flag("--all", arguments.table.all_rows, "Print every row of a long table");
  return command.footer(sample_examples);
}

CLI::App* add_density(CLI::App& app, DensityJob& job, Arguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("density", "Evaluate the log density and its gradient at given points");
  add_model(command, job.model);
  CLI::Option* at = add_text(command, "--at", "POINTS.json", job.points, "A list of unconstrained vectors");
  CLI::Option* values = add_list(command, "--values", "FILE", job.values,
                                 "Parameters by name, for the log prior and log likelihood; may be repeated")
                            ->excludes(at);
  add_observed(command, job.observed)->needs(values);
  add_number<std::uint32_t>(command, "--seed", job.seed, "The seed for transformed data (0)");
  add_common(command, job.device, arguments);
  return command.footer(density_examples);
}

CLI::App* add_grid(CLI::App& app, GridJob& job, Arguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("grid", "Compute the posterior of up to three parameters on a grid");
  add_model(command, job.model);
  add_list(command, "--range", "NAME=LOW:HIGH[:N]", job.options.ranges,
           "A parameter's range and points (its declared bounds)");
  add_number<int>(command, "--points", job.options.points, "Points along each real axis (1001, 201 or 61)");
  add_text(command, "-o,--output", "FILE.csv", job.output, "Also write every point as CSV");
  add_number<std::uint32_t>(command, "--seed", job.seed, "The seed for transformed data (0)");
  command.add_flag("--all", arguments.table.all_rows, "Print every point");
  add_common(command, job.options.device, arguments);
  return command.footer(grid_examples);
}

CLI::App* add_bench(CLI::App& app, BenchJob& job, Arguments& arguments) {
  CLI::App& command = *app.add_subcommand("bench", "Time a model's gradients against the number of chains");
  add_model(command, job.model);
  add_number<int>(command, "--chains", job.most_chains, fmt::format("The most chains ({})", job.most_chains));
  add_number<double>(command, "--seconds", job.seconds,
                     fmt::format("The time for each figure ({})", job.seconds));
  add_text(command, "--device", "auto|cpu|cuda", job.device, "What to time (auto: every usable device)");
  add_json(command, arguments);
  return command.footer(bench_examples);
}

void add_draws(CLI::App& command, std::vector<std::filesystem::path>& files) {
  add_list(command, "FIT", "FILE...", files, "A fit, an ArviZ file, CmdStan CSV files, or a CSV of draws")
      ->allow_extra_args()
      ->required();
}

void add_selection(CLI::App& command, DrawSelection& selection) {
  add_number<int>(command, "--discard", selection.discard, "Drop the first N draws of each chain (0)");
  add_number<int>(command, "--thin", selection.thin, "Then keep one draw in N (1)");
}

CLI::App* add_summary(CLI::App& app, SummaryJob& job, Arguments& arguments) {
  CLI::App& command = *app.add_subcommand("summary", "Summarise and judge stored draws");
  add_draws(command, job.files);
  add_selection(command, job.selection);
  add_number<double>(command, "--hdi", job.hdi_mass,
                     fmt::format("The mass of the highest density interval ({})", job.hdi_mass));
  add_number<int>(command, "--superchains", job.superchains,
                  "Groups of consecutive chains, for nested R-hat");
  add_list(command, "--only", "NAME,...", arguments.table.only, "Print these variables, in full")
      ->delimiter(',');
  command.add_flag("--all", arguments.table.all_rows, "Print every row of a long table");
  add_common(command, job.device, arguments);
  return command.footer(summary_examples);
}

CLI::App* add_diagnose(CLI::App& app, DiagnoseJob& job, Arguments& arguments) {
  CLI::App& command = *app.add_subcommand("diagnose", "Look closer at how the chains mixed");
  add_draws(command, job.files);
  add_list(command, "--show", "PART,...", job.show,
           "autocorrelation, ess-quantile, ess-growth, ranks, kde, energy (all)")
      ->delimiter(',');
  add_list(command, "--only", "NAME,...", job.only, "The variables to look at (the parameters)")
      ->delimiter(',');
  command.add_flag("--all", arguments.table.all_rows, "Print every row of a long table");
  add_selection(command, job.selection);
  add_number<int>(command, "--lags", job.lags,
                  fmt::format("The last lag of the autocorrelation ({})", job.lags));
  add_number<int>(command, "--bins", job.bins, fmt::format("Bins of a rank histogram ({})", job.bins));
  add_number<int>(command, "--points", job.points,
                  fmt::format("Points of a density estimate ({})", job.points));
  add_json(command, arguments);
  return command.footer(diagnose_examples);
}

void add_likelihood(CLI::App& command, StoredNames& names) {
  add_observed(command, names.observed);
  add_text(command, "--log-lik", "NAME", names.log_lik,
           "A stored variable that is the log-likelihood (log_lik)");
}

CLI::App* add_loo(CLI::App& app, LooJob& job, Arguments& arguments) {
  CLI::App& command = *app.add_subcommand("loo", "Estimate how well a fit predicts, by PSIS-LOO and WAIC");
  add_draws(command, job.files);
  add_likelihood(command, job.names);
  command.add_flag("--pit", job.pit, "Also check the predictions' calibration, by LOO-PIT");
  command.add_flag("--all", arguments.table.all_rows, "Print every observation");
  add_common(command, job.device, arguments);
  return command.footer(loo_examples);
}

CLI::App* add_compare(CLI::App& app, CompareJob& job, Arguments& arguments) {
  CLI::App& command = *app.add_subcommand("compare", "Rank and weigh fits to the same observations");
  add_list(command, "FIT", "FILE...", job.fits,
           "Each a fit, an ArviZ file, a CSV of draws, or a folder of CmdStan CSV files")
      ->allow_extra_args()
      ->required();
  add_text(command, "--criterion", "loo|waic", job.criterion, "What to compare by (loo)");
  add_text(command, "--weights", "METHOD", job.weights,
           "stacking, pseudo-bma, or pseudo-bma+ with a bootstrap (stacking)");
  add_likelihood(command, job.names);
  command.add_flag("--ignore-names", job.ignore_names, "Accept the same values under different names");
  add_common(command, job.device, arguments);
  return command.footer(compare_examples);
}

CLI::App* add_export(CLI::App& app, ExportJob& job, Arguments& arguments) {
  CLI::App& command = *app.add_subcommand("export", "Write draws for other tools");
  add_draws(command, job.files);
  add_text(command, "-o,--output", "FILE", job.output, "Where to write")->required();
  add_text(command, "--format", "csv|cmdstan|arviz", job.format,
           "One tidy CSV, one for each chain, or NetCDF (by extension)");
  add_list(command, "--only", "NAME,...", job.only, "The variables to write (all)")->delimiter(',');
  add_selection(command, job.selection);
  command.add_flag("--labels", job.use_labels, "Name a tidy CSV's columns by labels in place of indexes");
  add_list(command, "--groups", "GROUP,...", job.groups,
           "For ArviZ: log_likelihood (the default), posterior_predictive, prior, prior_predictive")
      ->delimiter(',');
  add_observed(command, job.options.observed);
  add_number<std::uint32_t>(command, "--seed", job.options.seed,
                            "The seed for prior and predictive draws (the fit's)");
  add_common(command, job.options.device, arguments);
  return command.footer(export_examples);
}

void add_predictive(CLI::App& command, PointwiseOptions& options, double& mass, Arguments& arguments) {
  add_observed(command, options.observed);
  add_number<double>(command, "--interval", mass,
                     fmt::format("The mass of the central intervals ({})", mass));
  command.add_flag("--all", arguments.table.all_rows, "Print every row of a long table");
  add_common(command, options.device, arguments);
}

CLI::App* add_prior(CLI::App& app, PriorJob& job, Arguments& arguments) {
  CLI::App& command = *app.add_subcommand("prior", "Draw parameters and data from a model's prior");
  add_model(command, job.model, "The Stan program, or a fit");
  add_number<int>(command, "--draws", job.draws,
                  fmt::format("Independent draws, or the ESS where NUTS is needed ({})", job.draws));
  add_number<std::uint32_t>(command, "--seed", job.options.seed, "The seed (random, or the fit's)");
  add_text(command, "-o,--output", "FILE.nc", job.output, "Where to write the draws (nowhere)");
  add_predictive(command, job.options, job.mass, arguments);
  return command.footer(prior_examples);
}

CLI::App* add_predict(CLI::App& app, PredictJob& job, Arguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("predict", "Draw outcomes from a fit, for its own data or new data");
  add_list(command, "FIT", "FILE...", job.fits, "A fit, or several to average")
      ->allow_extra_args()
      ->required();
  const auto keep_weights = [&job](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) job.weights.push_back(parse_number(text).value_or(undefined));
  };
  command
      .add_option_function<std::vector<std::string>>("--weights", keep_weights,
                                                     "One for each fit (by stacking)")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->option_text("X,...");
  add_sources(command, job.changes);
  command.add_flag("--generate", job.generate, "Run generated quantities in place of drawing outcomes");
  add_text(command, "--program", "FILE", job.changes.program,
           "Run those of a program with the same parameters");
  add_number<std::uint32_t>(command, "--seed", job.options.seed, "The seed (the fit's)");
  add_text(command, "-o,--output", "FILE.nc", job.output, "Where to write the draws (nowhere)");
  add_predictive(command, job.options, job.mass, arguments);
  return command.footer(predict_examples);
}

CLI::App* add_check(CLI::App& app, CheckJob& job, Arguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("check", "Compare a fit's predictions with its data, or with held-out data");
  add_text(command, "FIT", "FILE", job.fit, "The fit")->required();
  add_data(command, job.data);
  add_number<std::uint32_t>(command, "--seed", job.options.seed, "The seed (the fit's)");
  add_predictive(command, job.options, job.mass, arguments);
  return command.footer(check_examples);
}

// The command fills a job of its own, which becomes the arguments' job if it is the one that was given.
template <class Job>
void add_command(CLI::App& app, CLI::App* (*add)(CLI::App&, Job&, Arguments&), Arguments& arguments) {
  const auto job = std::make_shared<Job>();
  add(app, *job, arguments)->callback([job, &arguments] { arguments.job = std::move(*job); });
}

void refuse_unknown_command(const CLI::App& app, std::string_view word) {
  if (word.starts_with('-')) return;
  std::string commands;
  for (const CLI::App* command : app.get_subcommands({})) {
    if (word == command->get_name()) return;
    commands += (commands.empty() ? "" : ", ") + command->get_name();
  }
  for (const char* planned : {"report", "resume"}) {
    if (word == planned) throw UserError(fmt::format("the command {} is not built yet", word));
  }
  throw UserError(fmt::format("{} is not a command. The commands are {}", excerpt(word), commands));
}

}  // namespace

Arguments parse_arguments(int argc, const char* const* argv) {
  CLI::App app("warpfrog samples the posterior of a Stan program with many chains, on a GPU or a CPU.",
               "warpfrog");
  app.get_formatter()->column_width(30);
  app.set_version_flag("--version", "warpfrog " WARPFROG_VERSION);
  app.require_subcommand(0, 1);
  Arguments arguments;
  add_command(app, add_sample, arguments);
  add_command(app, add_density, arguments);
  add_command(app, add_grid, arguments);
  add_command(app, add_summary, arguments);
  add_command(app, add_diagnose, arguments);
  add_command(app, add_loo, arguments);
  add_command(app, add_compare, arguments);
  add_command(app, add_prior, arguments);
  add_command(app, add_predict, arguments);
  add_command(app, add_check, arguments);
  add_command(app, add_export, arguments);
  add_command(app, add_bench, arguments);
  app.footer(overview);
  if (argc > 1) refuse_unknown_command(app, argv[1]);
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForVersion& version) {
    return {std::string(version.what()) + "\n"};
  } catch (const CLI::CallForHelp&) {
    return {app.help()};
  } catch (const CLI::ParseError& error) {
    const auto commands = app.get_subcommands();
    throw UserError(fmt::format("{}\nSee `warpfrog {}--help`.", error.what(),
                                commands.empty() ? "" : commands[0]->get_name() + " "));
  }
  if (app.get_subcommands().empty()) throw UserError("a command is needed\n\n" + app.help());
  if (auto* const sample = std::get_if<SampleJob>(&arguments.job); sample && sample->output.empty()) {
    sample->output = default_output(sample->model);
  }
  return arguments;
}

}  // namespace warpfrog::cli
