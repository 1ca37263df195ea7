#include "host/inference/latents/coordinates.hpp"

#include <algorithm>
#include <utility>

#include "models/graph/latents/map.hpp"

namespace warpfrog {
namespace {

// Operands of the graph, with its arrays written out. The map takes about 200 bytes for each.
constexpr double most_operands_to_map = 1e7;

double count_operands_by_row(const Graph& graph) {
  double count = 0;
  for (NodeId id = 0; id < graph.size(); ++id) {
    // The operands of a gather are its source, of which each row reads one.
    const std::span<const Real> x = graph.operands(id);
    const bool reads_rows = std::ranges::any_of(x, [&](Real operand) { return graph.rows(operand) > 0; });
    count += static_cast<double>(x.size()) * (reads_rows ? std::max(graph.node(id).rows, 1) : 1);
  }
  return count;
}

}  // namespace

Coordinates::Coordinates(const Model& model, latents::Choice choice, std::unique_ptr<Backend> plain,
                         Recompile recompile)
    : model_(model), choice_(std::move(choice)), plain_(std::move(plain)), recompile_(std::move(recompile)) {}

Coordinates::~Coordinates() = default;

const latents::LatentMap* Coordinates::map(double budget) {
  if (!map_) map_ = latents::LatentMap::find(model_.trace_log_density(Graph::no_arrays), choice_, budget);
  return map_->get();
}

std::unique_ptr<Mapping> Coordinates::compile(std::span<const double> table) const {
  const latents::MappedModel mapped = map_.value()->apply(table);
  return std::make_unique<Mapping>(recompile_(mapped.log_density), mapped.conversions);
}

void Coordinates::use(std::unique_ptr<Mapping> mapping) { mapping_ = std::move(mapping); }

std::vector<std::string> Coordinates::mapped_parameters() const {
  const std::vector<bool> is_mapped = map_.value()->mapped_inputs();
  std::vector<std::string> names;
  auto first = is_mapped.begin();
  for (const Support& parameter : model_.supports()) {
    if (std::count(first, first + parameter.free_size, true) > 0) names.push_back(parameter.name);
    first += parameter.free_size;
  }
  return names;
}

std::optional<latents::Choice> find_latents(const Model& model, const Graph& log_density) {
  if (count_operands_by_row(log_density) > most_operands_to_map) return {};
  return latents::choose_latents(log_density, model.supports());
}

}  // namespace warpfrog
