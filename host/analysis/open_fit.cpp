#include "host/analysis/open_fit.hpp"

#include <fmt/core.h>

#include "host/formats/netcdf/read_netcdf.hpp"
#include "host/formats/text/text_file.hpp"

namespace warpfrog {

namespace fs = std::filesystem;

ChangedModel open_fit_for(stan::Wanted wanted, const fs::path& fit, const PointwiseOptions& options,
                          const ModelFiles& changes, const Notify& notify) {
  StoredModel stored = read_stored_model(fit);
  auto drawn = std::make_shared<DrawnModel>(
      std::make_unique<const stan::TaggedModel>(stored.program, stored.data.values, stored.seed),
      options.observed);
  if (static_cast<std::size_t>(drawn->model().dimension()) != stored.points.width()) {
    throw UserError(fmt::format("{} is damaged: its draws do not fit its program and data", fit.string()));
  }
  if (!stored.converged && notify) {
    notify(fmt::format("{} has not converged, so do not trust what follows from it", fit.string()));
  }
  ChangedModel result{drawn};
  if (!changes.program.empty() || !changes.data.empty()) {
    result = change_model(*drawn, stored, options.observed, changes, wanted, notify);
    drawn = result.drawn;
  }
  drawn->points = std::move(stored.points);
  drawn->walkers = stored.walkers;
  drawn->labels = std::move(stored.data.labels);
  drawn->device = options.device;
  drawn->seed = options.seed.value_or(stored.seed);
  return result;
}

std::shared_ptr<DrawnModel> open_fit(const fs::path& fit, const PointwiseOptions& options,
                                     const ModelFiles& changes, const Notify& notify) {
  return open_fit_for(stan::Wanted::log_likelihood, fit, options, changes, notify).drawn;
}

std::vector<fs::path> input_files(const ModelFiles& model, std::vector<fs::path> others) {
  others.push_back(model.program);
  others.insert(others.end(), model.data.files.begin(), model.data.files.end());
  return others;
}

bool holds_model(const fs::path& fit) {
  bool holds = false;
  if (!is_netcdf(fit)) return holds;
  blame_file(fit, [&] {
    const hdf5::Handle file = open_netcdf(fit);
    holds = hdf5::text_attribute(file, "program") && hdf5::has_member(file, unconstrained_group);
  });
  return holds;
}

std::unique_ptr<Pointwise> pointwise_log_likelihood(const fs::path& fit, const PointwiseOptions& options) {
  return open_fit(fit, options)->log_likelihood();
}

std::unique_ptr<Pointwise> pointwise_predictive(const fs::path& fit, const PointwiseOptions& options) {
  return open_fit(fit, options)->predictive_draws();
}

}  // namespace warpfrog
