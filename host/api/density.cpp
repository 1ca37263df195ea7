#include "host/inference/density.hpp"

#include <fmt/core.h>

#include <mutex>

#include "host/api/state.hpp"
#include "host/support/wording.hpp"

namespace warpfrog::api {

struct Density::Kernel {
  Kernel(const engine::Model& model, const std::string& device)
      : dimension(model.dimension()), continuous(dimension - model.integers()), density(model, device) {}

  std::size_t dimension, continuous;
  CompiledDensity density;
  std::mutex turn;
};

Density::Density(const Model& model, const std::string& device)
    : kernel_(translated([&] { return std::make_shared<Kernel>(Bridge::source(model)->model, device); })) {}

Evaluation Density::operator()(std::span<const double> point) const {
  return std::move((*this)(std::vector<std::vector<double>>{{point.begin(), point.end()}}).front());
}

std::vector<Evaluation> Density::operator()(const std::vector<std::vector<double>>& points) const {
  std::vector<double> rows;
  for (const std::vector<double>& point : points) {
    if (point.size() != kernel_->dimension) {
      throw Error(fmt::format("a point has {}, but the model's dimension is {}",
                              counted(point.size(), "number"), kernel_->dimension));
    }
    rows.insert(rows.end(), point.begin(), point.end());
  }
  const std::lock_guard lock(kernel_->turn);
  const Densities densities =
      translated([&] { return kernel_->density.evaluate(rows.data(), points.size()); });
  std::vector<Evaluation> results;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const double* gradient = densities.gradients.data() + i * kernel_->continuous;
    results.push_back({densities.log_densities[i], {gradient, gradient + kernel_->continuous}});
  }
  return results;
}

}  // namespace warpfrog::api
