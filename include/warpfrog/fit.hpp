// Sampling, and what can be said of its draws. A statistic that is not defined is NaN.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <stop_token>
#include <variant>

#include "warpfrog/model.hpp"

namespace warpfrog::api {

struct Progress {
  enum class Phase { compiling, warmup, sampling, summarising };

  Phase phase = Phase::compiling;
  std::size_t done = 0;      // transitions of each chain in this phase
  std::size_t expected = 0;  // an estimate that may grow, or 0
};

// The summary of one element, such as "beta[2]". Its indexes count from 1, as in every table and file.
struct Summary {
  std::string name;
  double mean, sd, q5, q50, q95, hdi_low, hdi_high;
  double mcse_mean, mcse_sd, ess_bulk, ess_tail, rhat, rhat_nested;
};

// A closer look at one element, as `warpfrog diagnose` gives it.
struct Diagnosis {
  std::vector<double> autocorrelations;                 // from lag 0
  std::vector<std::pair<double, double>> quantile_ess;  // a probability, and the ESS of its quantile
  std::vector<std::vector<double>> rank_histograms;     // [chain][bin]
};

struct Estimate {
  double value, se;
};

struct Loo {
  Estimate elpd_loo, p_loo, elpd_waic, p_waic;
  double mcse;
  double k_threshold;
  std::size_t k_above;
  // These three have an entry for each observation.
  std::vector<std::string> names;
  std::vector<double> pointwise_elpd_loo, pareto_k;
  std::vector<std::string> warnings;
  std::string table;
};

struct SaveOptions {
  // Whether the fit of a C++ function stores its pointwise log-likelihood, which `loo` and `compare` then
  // need. By default it does, up to 256 MB.
  std::optional<bool> log_likelihood = {};
};

// The draws of a run, with their diagnostics. A Fit never changes, and is cheap to copy.
class WARPFROG_EXPORT Fit {
 public:
  // Loads a fit, an ArviZ file or a CSV file of draws. The file must stay in place.
  static Fit load(const std::filesystem::path& file);
  // Writes NetCDF-4 in ArviZ's layout. An existing file is replaced only by a complete one.
  void save(const std::filesystem::path& file, const SaveOptions& options = {}) const;

  // Whether the numbers can be trusted. The warnings say why not.
  bool converged() const;
  const std::vector<std::string>& warnings() const;
  // Returns a note for each option that had no effect.
  const std::vector<std::string>& notes() const;

  std::size_t chains() const;
  std::size_t draws_per_chain() const;
  std::uint32_t seed() const;
  std::size_t divergences() const;
  std::size_t max_depth_hits() const;
  double e_bfmi() const;  // the lowest among the chains

  std::vector<Variable> variables() const;
  std::vector<Summary> summary() const;
  Summary summary(std::string_view element) const;
  Diagnosis diagnose(std::string_view element) const;

  // Returns an element's draws as [chain][draw], or a whole variable's as [element][chain][draw].
  std::vector<double> draws(std::string_view name) const;
  // Returns lp, diverging, energy, tree_depth, n_steps, step_size or acceptance_rate, as [chain][draw].
  std::vector<double> sample_stat(std::string_view name) const;

  // Computes PSIS-LOO and WAIC.
  Loo loo(const std::string& device = "auto") const;

  // The summary and the verdict, as the command prints them.
  std::string table() const;

 private:
  friend struct Bridge;
  struct Run;

  explicit Fit(std::shared_ptr<const Run> run) : run_(std::move(run)) {}

  std::shared_ptr<const Run> run_;
};

// An option of a command, by its name with underscores. A string is what the command line would take, and a
// repeated option is given again. `Values` serve for data, starts and true values. A Model brings its data.
using Setting = std::variant<bool, int, std::uint32_t, double, std::string, Values, Model, Fit>;
using Arguments = std::vector<std::pair<std::string, Setting>>;

// The options of `warpfrog sample`. What is left empty is chosen for the model.
struct Options {
  std::string sampler = "nuts";  // or chees, hmc, metropolis, slice
  std::string device = "auto";   // or cpu, cuda
  std::optional<int> chains = {};
  std::optional<int> warmup = {};
  std::optional<int> draws = {};  // of each chain
  std::optional<double> ess = {};
  std::optional<std::uint32_t> seed = {};
  std::optional<int> threads = {};
  std::optional<double> init_radius = {};
  Values init = {};  // for all chains, or with a first dimension for the chain
  std::optional<double> target_accept = {};
  std::optional<int> max_depth = {};
  std::optional<int> steps = {};
  std::optional<double> step_size = {};
  std::string metric = "auto";  // or diag, dense, low-rank
  std::optional<Value> inverse_metric = {};
  std::string reparameterise = "auto";  // or off
  std::optional<int> thin = {};
  std::vector<std::string> keep = {};
  std::string precision = "double";
  std::optional<std::size_t> memory = {};  // in bytes
  std::filesystem::path scratch = {};      // a folder for the draws that exceed `memory`
  // Called on the caller's thread. An exception from it ends the run.
  std::function<void(const Progress&)> progress = {};
  // Once any thread requests a stop, `sample` returns the draws so far, as a fit that has not converged.
  std::stop_token stop = {};
  // Any option of the command by its name, such as one that has no field here.
  Arguments others = {};
};

// A run that does not converge does not throw, so check `Fit::converged`.
WARPFROG_EXPORT Fit sample(const Model& model, const Options& options = {});

// Extends a fit, or continues one that was stopped: resume(fit, {{"draws", 5000}}). The fit stays as it is.
WARPFROG_EXPORT Fit resume(const Fit& fit, const Arguments& arguments = {});

struct WARPFROG_EXPORT Result {
  std::string json;  // what the command prints with --json
  std::string table;
  std::vector<std::string> warnings, notes;
  bool converged = true;  // false if the command made draws that are not to be trusted

  // The number, or the array of them, at a JSON pointer such as "/predictions/y[1]/mean".
  double number(const std::string& pointer) const;
  std::vector<double> numbers(const std::string& pointer) const;
};

// Runs any command: run("predict", {{"fit", fit}, {"interval", 0.95}}). Its positional argument is named
// "fit" or "model". It writes the files that the command would.
WARPFROG_EXPORT Result run(const std::string& command, const Arguments& arguments);

struct CompareOptions {
  std::string criterion = "loo";     // or waic
  std::string weights = "stacking";  // or pseudo-bma, pseudo-bma+
  std::string device = "auto";
  bool ignore_names = false;  // lets the observed variables' names differ
};

struct Comparison {
  struct Row {
    std::string name;
    Estimate elpd;
    Estimate difference;  // from the best model
    double weight;
  };

  std::vector<Row> models;  // the best first
  std::vector<std::string> warnings;
  std::string table;
};

// Throws Error for fits to different observations.
WARPFROG_EXPORT Comparison compare(const std::vector<std::pair<std::string, Fit>>& fits,
                                   const CompareOptions& options = {});

WARPFROG_EXPORT std::ostream& operator<<(std::ostream& stream, const Fit& fit);
WARPFROG_EXPORT std::ostream& operator<<(std::ostream& stream, const Result& result);
WARPFROG_EXPORT std::ostream& operator<<(std::ostream& stream, const Loo& loo);
WARPFROG_EXPORT std::ostream& operator<<(std::ostream& stream, const Comparison& comparison);

}  // namespace warpfrog::api
