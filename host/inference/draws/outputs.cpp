#include "host/inference/draws/outputs.hpp"

#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include <algorithm>

#include "host/support/huge_pages.hpp"
#include "host/support/option_text.hpp"
#include "host/support/stop.hpp"
#include "models/graph/replay.hpp"

namespace warpfrog {
namespace {

// Unconstrained parameters are shared with the points, unless their run of columns is too short to read well.
constexpr NodeId shortest_shared_run = 16;

bool has_name(const std::vector<Variable>& variables, const std::string& name) {
  return std::any_of(variables.begin(), variables.end(), [&](const Variable& v) { return v.name == name; });
}

}  // namespace

std::vector<std::string> element_names(const Variable& variable) {
  if (variable.dims.empty()) return {variable.name};
  if (std::ranges::count(variable.dims, 0) > 0) return {};
  std::vector<std::string> names{variable.name};
  for (std::size_t axis = 0; axis < variable.dims.size(); ++axis) {
    std::vector<std::string> longer;
    for (const std::string& name : names) {
      for (int i = 1; i <= variable.dims[axis]; ++i) {
        longer.push_back(name + (axis == 0 ? '[' : ',') + std::to_string(i));
      }
    }
    names = std::move(longer);
  }
  for (std::string& name : names) name += ']';
  return names;
}

std::vector<Variable> kept_variables(const Model& model, const std::vector<std::string>& keep) {
  std::vector<Variable> kept = model.output_variables();
  for (const std::string& name : keep) {
    if (has_name(kept, name)) continue;
    throw UserError(
        fmt::format("{} names `{}`, which is not a parameter, transformed parameter or generated quantity",
                    option_name("keep"), name));
  }
  if (keep.empty()) return kept;
  std::erase_if(kept,
                [&](const Variable& v) { return std::find(keep.begin(), keep.end(), v.name) == keep.end(); });
  return kept;
}

std::vector<double> point_of(const History& history, std::size_t draw, std::size_t chain) {
  return history.points().row(chain * history.draws() + draw);
}

Outputs::Outputs(const Model& model, const std::vector<Variable>& kept, Device& device, std::uint32_t seed)
    : model_(model), seed_(seed), stage_(device), card_inputs_(device) {
  for (const Variable& variable : model.output_variables()) {
    const bool is_kept = has_name(kept, variable.name);
    for (std::string& name : element_names(variable)) {
      const auto index = static_cast<int>(all_outputs_++);
      if (is_kept || variable.role == Variable::Role::parameter) {
        elements_.push_back({std::move(name), index, variable.role, is_kept});
      }
    }
  }
  const std::optional<Graph> graph = model.trace_outputs();
  find_runs(graph);
  if (graph && !computed_.empty()) kernel_ = device.compile_outputs(*graph);
}

void Outputs::find_runs(const std::optional<Graph>& graph) {
  // A card holds integer parameters as ints, which its summaries cannot read.
  const NodeId shared_inputs = model_.dimension() - (card_inputs_.device().gpu() ? model_.integers() : 0);
  const auto is_input = [&](std::size_t k, NodeId input) {
    if (k >= elements_.size() || elements_[k].role != Variable::Role::parameter) return false;
    return input < shared_inputs && identical(graph->outputs()[elements_[k].index], Graph::input(input));
  };
  for (std::size_t k = 0; k < elements_.size();) {
    const Real output = graph ? graph->outputs()[elements_[k].index] : Real(0);
    NodeId length = 0;
    while (!output.is_known() && is_input(k + length, output.id() + length)) ++length;
    if (length >= shortest_shared_run) {
      runs_.push_back({false, {static_cast<std::size_t>(output.id()), static_cast<std::size_t>(length)}});
      k += length;
      continue;
    }
    if (runs_.empty() || !runs_.back().is_computed) runs_.push_back({true, {computed_.size(), 0}});
    ++runs_.back().columns.count;
    computed_.push_back(&elements_[k++]);
  }
}

DrawTable Outputs::assemble(const DrawTable& computed, const DrawTable& points) const {
  std::vector<DrawTable> parts;
  for (const Run& run : runs_)
    parts.push_back((run.is_computed ? computed : points).columns(run.columns.first, run.columns.count));
  return DrawTable::join_columns(std::move(parts), points.chains(), points.draws());
}

DrawTable Outputs::compute(const DrawTable& points, const DrawStorage& storage) const {
  incidents_ = DrawIncidents(model_);
  const DrawTable computed = compute_rest(points, storage);
  incidents_.stop_at_faults();
  return assemble(computed, points);
}

DrawTable Outputs::rebased(const DrawTable& values, const DrawTable& points) const {
  std::vector<bool> is_computed;
  for (const Run& run : runs_) is_computed.insert(is_computed.end(), run.columns.count, run.is_computed);
  return assemble(values.select(is_computed), points);
}

DrawTable Outputs::compute_rest(const DrawTable& points, const DrawStorage& storage) const {
  const DrawBox all{{0, computed_.size()}, {0, points.chains()}, {0, points.draws()}};
  const std::size_t stretch = storage.block / std::max<std::size_t>(computed_.size() + points.width(), 1);
  std::vector<double> values;
  if (all.size() <= storage.most_held && (points.size() <= storage.most_held || all.size() == 0)) {
    reserve_in_huge_pages(values, all.size());
    values.resize(all.size());
    if (!values.empty()) compute_part(points, 0, storage.block, values.data());
    return {std::move(values), points.chains(), points.draws()};
  }
  const auto file = std::make_shared<SpillFile>(storage.folder, computed_.size(), points.chains());
  for_each_stretch(points.whole(), stretch, [&](const DrawBox& box) {
    values.resize(computed_.size() * box.rows());
    const DrawTable some = DrawTable::of_rows(points.part(box).by_row(), points.chains(), box.draws.count);
    compute_part(some, box.draws.first, storage.block, values.data());
    file->append(values.data(), box.draws.count);
  });
  return {file, all, storage.block};
}

void Outputs::compute_part(const DrawTable& points, std::size_t first_draw, std::size_t block,
                           double* values) const {
  const std::size_t rows = points.rows(), width = points.width() + random_inputs;
  // A chunk has enough rows to fill a GPU if the run is large, and few enough to stay in cache if it is not.
  const std::size_t chunk =
      std::min(std::max<std::size_t>(512, rows / 16), std::max<std::size_t>(block / width, 8));
  std::vector<double> inputs;
  for_each_run(points.whole(), chunk, [&](const DrawBox& box) {
    throw_if_stopped();
    inputs.resize(box.rows() * width);
    points.part(box).read(inputs.data(), box.by_row(random_inputs));
    for (std::size_t i = 0; i < box.rows(); ++i) {
      const std::size_t chain = box.chains.first + i / box.draws.count;
      const std::size_t draw = first_draw + box.draws.first + i % box.draws.count;
      inputs[(i + 1) * width - 2] = seed_;
      inputs[(i + 1) * width - 1] = static_cast<double>(stream_of(chain, draw));
    }
    double* const corner = values + box.chains.first * points.draws() + box.draws.first;
    kernel_ ? run_kernel(inputs, corner, rows) : interpret(inputs, corner, rows);
  });
}

std::vector<int> Outputs::wanted_outputs() const {
  std::vector<int> wanted;
  for (const OutputElement* element : computed_) wanted.push_back(element->index);
  return wanted;
}

void Outputs::run_kernel(std::span<const double> inputs, double* values, std::size_t stride) const {
  const std::size_t width = model_.dimension() + random_inputs;
  std::vector<std::uint8_t> failed(inputs.size() / width);
  kernel_->run(inputs.data(), wanted_outputs(), values, stride, failed);
  for (std::size_t row = 0; row < failed.size(); ++row) {
    if (failed[row] == 0) continue;
    incidents_.add_failure(failed[row], inputs.subspan(row * width, width));
    for (std::size_t k = 0; k < computed_.size(); ++k) {
      if (computed_[k]->role == Variable::Role::generated_quantity) values[k * stride + row] = undefined;
    }
  }
}

void Outputs::interpret(std::span<const double> inputs, double* values, std::size_t stride) const {
  const std::size_t dimension = model_.dimension(), width = dimension + random_inputs;
  const std::stop_token stop = StopScope::token();
  struct Outcome {
    int failure;
    bool printed;
  };
  std::vector<Outcome> outcomes(inputs.size() / width);
  using Rows = tbb::blocked_range<std::size_t>;
  tbb::parallel_for(Rows(0, outcomes.size()), [&](const Rows& rows) {
    const StopScope scope(stop);
    std::vector<double> outputs(all_outputs_);
    for (std::size_t row = rows.begin(); row < rows.end(); ++row) {
      throw_if_stopped();
      const std::span<const double> own = inputs.subspan(row * width, width);
      Replay replay(0);
      if (std::chrono::steady_clock::now() < deadline_) {
        model_.interpret_outputs(own.first(dimension), seed_, static_cast<std::uint64_t>(own.back()),
                                 outputs);
      } else {
        has_hurried_ = true;
        model_.interpret_parameters(own.first(dimension), outputs);
      }
      for (std::size_t k = 0; k < computed_.size(); ++k)
        values[k * stride + row] = outputs[computed_[k]->index];
      outcomes[row] = {replay.failure.empty() ? 0 : DrawIncidents::code_of(replay.failure),
                       replay.reached_print};
    }
  });
  for (std::size_t row = 0; row < outcomes.size(); ++row) {
    if (outcomes[row].failure != 0)
      incidents_.add_failure(outcomes[row].failure, inputs.subspan(row * width, width));
    if (outcomes[row].printed) incidents_.add_print(inputs.subspan(row * width, width));
  }
}

}  // namespace warpfrog
