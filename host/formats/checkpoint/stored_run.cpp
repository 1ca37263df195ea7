#include "host/formats/checkpoint/stored_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <map>
#include <memory>
#include <set>

#include "host/formats/fit/fit.hpp"
#include "host/formats/fit/settings.hpp"
#include "host/formats/fit/stored_model.hpp"
#include "host/formats/netcdf/read_netcdf.hpp"
#include "host/formats/text/text_file.hpp"
#include "host/support/bytes.hpp"

namespace warpfrog {
namespace {

namespace fs = std::filesystem;

template <class Number>
Number within_range(double value) {
  using Limits = std::numeric_limits<Number>;
  require_intact(value >= Limits::lowest() && value < static_cast<double>(Limits::max()) + 1,
                 "a count is out of range");
  return static_cast<Number>(value);
}

// Turns a fit's arrays, which are [chain][draw], back into the draws of a history.
class FitDraws {
 public:
  explicit FitDraws(const fs::path& path) : path_(path), file_(open_netcdf(path)) {
    const std::optional<StoredVariable> positions =
        open_variable(file_, unconstrained_group, unconstrained_name);
    const std::optional<StoredVariable> integers = open_variable(file_, unconstrained_group, "integers");
    require_intact(positions && positions->draws > 0 && positions->variable.dims.size() == 1 &&
                       (!integers || integers->variable.dims.size() == 1),
                   "it has no unconstrained draws");
    shape_ = {.chains = within_range<int>(static_cast<double>(positions->chains)),
              .dimension = positions->variable.dims[0],
              .integers = integers ? integers->variable.dims[0] : 0};
    draws_ = positions->draws;
    state_ = hdf5::bytes_attribute(positions->dataset, state_attribute);
    if (count<int>("chains") != shape_.chains || count<std::size_t>("draws") != draws_)
      throw UserError("it holds only some of the draws of its run, which therefore cannot go on");
  }

  hid_t file() const { return file_; }

  RunState state(const SampleOptions& options) const {
    RunState state = decode_run_state(state_.empty() ? encode(state_from_attributes(options)) : state_);
    require_intact(state.draws == draws_ && state.shape.chains == shape_.chains &&
                       state.shape.dimension == shape_.dimension && state.shape.integers == shape_.integers,
                   "its sampler's state does not fit its draws");
    return state;
  }

  History next() {
    History history = history_of(shape_);
    const std::size_t draws = std::min(draws_ - first_, history.block_draws());
    history.resize(draws);
    read_rows(unconstrained_group, unconstrained_name, draws, history.dimension,
              [&](std::size_t i, double x) { history.positions[i] = x; });
    read_rows(unconstrained_group, "integers", draws, history.integers_per_draw,
              [&](std::size_t i, double x) { history.integers[i] = within_range<int>(x); });
    const auto read_stat = [&]<class Number>(const char* name, Number DrawStats::*member) {
      read_rows("sample_stats", name, draws, 1, [&](std::size_t i, double x) {
        history.stats[i].*member =
            std::is_integral_v<Number> ? within_range<Number>(x) : static_cast<Number>(x);
      });
    };
    read_stat("lp", &DrawStats::log_density);
    read_stat("energy", &DrawStats::energy);
    read_stat("acceptance_rate", &DrawStats::acceptance);
    read_stat("step_size", &DrawStats::step_size);
    read_stat("n_steps", &DrawStats::steps);
    read_stat("tree_depth", &DrawStats::depth);
    read_stat("diverging", &DrawStats::diverged);
    first_ += draws;
    return history;
  }

 private:
  template <class Number>
  Number count(const char* name) const {
    return within_range<Number>(hdf5::number_attribute(file_, name).value_or(0));
  }

  // Release 0.1.0 kept no metric, so its chains must warm up again.
  RunState state_from_attributes(const SampleOptions& options) const {
    RunState state{.shape = shape_, .draws = draws_};
    state.shape.device = hdf5::text_attribute(file_, "device").value_or("cpu");
    state.shape.is_single = options.precision == "single" && state.shape.device != "cpu";
    state.shape.thin = count<int>("thin");
    state.chains.gradients = count<std::size_t>("gradients");
    state.sampling.dropped_transitions = count<std::size_t>("warmup");
    state.sampling.is_finished = true;
    return state;
  }

  // Calls `put(index in [draw][chain][column], value)`. An array that the sampler does not have is left out.
  template <class Put>
  void read_rows(const char* group, const char* name, std::size_t draws, std::size_t width, Put put) const {
    const std::size_t chains = shape_.chains;
    const std::optional<StoredVariable> stored = open_variable(file_, group, name);
    if (!stored || width == 0) return;
    const DrawTable table = stored_draws(path_, *stored);
    require_intact(table.chains() == chains && table.draws() == draws_ && table.width() == width,
                   "its arrays differ in size");
    std::vector<double> values(chains * draws * width);
    table.part({{0, width}, {0, chains}, {first_, draws}}).read(values.data(), {1, width, chains * width});
    for (std::size_t i = 0; i < values.size(); ++i) put(i, values[i]);
  }

  fs::path path_;
  hdf5::Handle file_;
  RunShape shape_;
  std::size_t draws_ = 0;
  std::string state_;
  std::size_t first_ = 0;
};

void blame_reading(SavedRun& saved, const fs::path& path) {
  saved.next_draws = [path, next = std::move(saved.next_draws)] {
    History draws;
    blame_file(path, [&] { draws = next(); });
    return draws;
  };
}

}  // namespace

StoredRun run_in_checkpoint(const fs::path& path) {
  StoredRun run;
  blame_file(path, [&] {
    const auto file = std::make_shared<std::ifstream>(path, std::ios::binary);
    CheckpointContents& contents = run.checkpoint.emplace(read_checkpoint(*file));
    run.inputs = std::move(contents.inputs);
    run.platform = contents.platform;
    if (contents.state) blame_reading(run.saved.emplace(saved_run(contents, file)), path);
  });
  return run;
}

StoredRun run_in_fit(const fs::path& path) {
  StoredModel model = read_stored_model(path);
  StoredRun run{.inputs = {.program = model.program.text(), .data = std::move(model.data)}};
  blame_file(path, [&] {
    const auto draws = std::make_shared<FitDraws>(path);
    const auto text = [&](const char* name) {
      return hdf5::text_attribute(draws->file(), name).value_or("");
    };
    run.inputs.run_id = text("run_id");
    run.inputs.options = read_settings(text("settings"));
    run.platform.version = printable(text("inference_library_version"));
    run.saved = SavedRun{draws->state(run.inputs.options), [draws] { return draws->next(); }};
    blame_reading(*run.saved, path);
  });
  return run;
}

std::optional<std::string> id_of_incomplete_fit(const fs::path& path) {
  try {
    if (!is_netcdf(path)) return std::nullopt;
    const hdf5::Handle file = open_netcdf(path);
    if (hdf5::number_attribute(file, "complete") != 0) return std::nullopt;
    return hdf5::text_attribute(file, "run_id").value_or("");
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

std::vector<std::string> additions_to_fit(const fs::path& path, const Model& model) {
  std::map<std::string, std::set<std::string>> written = {
      {"posterior", {}},
      {"sample_stats", {}},
      {"observed_data", {}},
      {"constant_data", {}},
      {unconstrained_group, {unconstrained_name, "integers"}}};
  for (const Variable& variable : model.output_variables()) written["posterior"].insert(variable.name);
  for (const Variable& variable : model.data_variables()) {
    for (const char* group : {"observed_data", "constant_data"}) written[group].insert(variable.name);
  }
  const SampleStats stats;
  for_each_sample_stat(
      stats, [&](const char* name, const char*, const auto&) { written["sample_stats"].insert(name); });
  std::vector<std::string> added;
  blame_file(path, [&] {
    const hdf5::Handle file = open_netcdf(path);
    const auto add_attributes = [&](const std::string& object) {
      for (const std::string& name : hdf5::attribute_names(hdf5::open(file, object))) {
        if (!is_attribute_of_fits(name)) added.push_back(fmt::format("the attribute {} of {}", name, object));
      }
    };
    add_attributes("/");
    for (const std::string& group : hdf5::member_names(hdf5::open(file, "/"))) {
      if (!written.contains(group)) {
        added.push_back(group);
        continue;
      }
      add_attributes(group);
      for (const std::string& name : hdf5::member_names(hdf5::open(file, group))) {
        const std::optional<StoredVariable> stored = open_variable(file, group, name);
        const std::string member = fmt::format("{}/{}", group, name);
        stored && !written[group].contains(stored->variable.name) ? added.push_back(member)
                                                                  : add_attributes(member);
      }
    }
  });
  return added;
}

}  // namespace warpfrog
