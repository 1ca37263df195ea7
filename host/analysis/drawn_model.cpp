#include "host/analysis/drawn_model.hpp"

#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>

#include "host/inference/chains/integers.hpp"
#include "host/inference/verdict/assessment.hpp"
#include "host/support/available_memory.hpp"
#include "models/graph/evaluate.hpp"
#include "models/graph/integers/label_sums.hpp"
#include "models/stan/observed/pairing.hpp"

namespace warpfrog {
namespace {

constexpr std::size_t max_predictive_draws = std::size_t{1} << 26;

using TraceBlock = std::function<Graph(std::size_t first, std::size_t count)>;

// Computes ahead, for sources that pass over all the points, so that many observations share each pass.
class Buffered : public Pointwise {
 public:
  void compute(std::size_t first, std::size_t count, std::span<double> block) final {
    const std::size_t rows = chains * draws;
    if (count * rows >= capacity_) return fill(first, count, block);
    if (first < first_kept_ || (first + count - first_kept_) * rows > kept_.size()) {
      const std::size_t ahead = std::min(capacity_ / rows, observations.size() - first);
      first_kept_ = first;
      kept_.resize(ahead * rows);
      fill(first, ahead, kept_);
    }
    std::copy_n(&kept_[(first - first_kept_) * rows], count * rows, block.begin());
  }

 protected:
  explicit Buffered(std::size_t wanted) : capacity_(affordable_numbers(wanted, 4)) {}

 private:
  virtual void fill(std::size_t first, std::size_t count, std::span<double> block) = 0;

  std::size_t capacity_;
  std::size_t first_kept_ = 0;
  std::vector<double> kept_;
};

// Blocks differ only in their tables, so they share one compiled kernel through the cache.
class Compiled final : public Buffered {
 public:
  Compiled(std::shared_ptr<const DrawnModel> owner, Evaluator evaluator, TraceBlock trace)
      : Buffered(evaluator.is_streaming() ? owner->points.size() : 0),
        owner_(std::move(owner)),
        evaluator_(std::move(evaluator)),
        trace_(std::move(trace)) {}

  std::optional<DrawsView> compute_on_card(std::size_t first, std::size_t count) override {
    return evaluator_.run_on_card(trace_(first, count));
  }

 private:
  void fill(std::size_t first, std::size_t count, std::span<double> block) override {
    evaluator_.run(trace_(first, count), block);
  }

  std::shared_ptr<const DrawnModel> owner_;
  Evaluator evaluator_;
  TraceBlock trace_;
};

// Counts the elements of all the model's outputs at one draw.
std::size_t output_count(const Model& model) {
  std::size_t count = 0;
  for (const Variable& variable : model.output_variables()) count += element_count(variable.dims);
  return count;
}

// A source for outputs that cannot be traced. The interpreter computes all the outputs of each draw.
class Interpreted final : public Buffered {
 public:
  Interpreted(std::shared_ptr<const DrawnModel> owner, std::vector<stan::PairedElement> elements)
      : Buffered(1 << 24),
        owner_(std::move(owner)),
        elements_(std::move(elements)),
        outputs_(output_count(owner_->model())) {}

 private:
  void fill(std::size_t first, std::size_t count, std::span<double> block) override {
    const DrawTable& points = owner_->points;
    const std::size_t width = points.width();
    for_each_run(points.whole(), points.block() / (width + 1), [&](const DrawBox& box) {
      const std::vector<double> rows = points.part(box).by_row();
      tbb::parallel_for(std::size_t{0}, box.rows(), [&](std::size_t i) {
        const std::size_t row = box.chains.first * draws + box.draws.first + i;
        std::vector<double> all(outputs_);
        owner_->model().interpret_outputs(std::span(rows).subspan(i * width, width), owner_->seed,
                                          stream_of(row / draws, row % draws), all);
        for (std::size_t k = 0; k < count; ++k)
          block[k * points.rows() + row] = all[elements_[first + k].output] + elements_[first + k].correction;
      });
    });
  }

  std::shared_ptr<const DrawnModel> owner_;
  std::vector<stan::PairedElement> elements_;
  std::size_t outputs_;
};

}  // namespace

const stan::Attribution& DrawnModel::attribution() {
  if (!attribution_) attribution_.emplace(*tagged_, observed_);
  return *attribution_;
}

const stan::Predictive& DrawnModel::predictive() {
  if (!predictive_) predictive_.emplace(attribution(), draws_forwards);
  return *predictive_;
}

std::unique_ptr<Pointwise> DrawnModel::described(std::unique_ptr<Pointwise> source,
                                                 std::vector<Observation> keys) const {
  source->observations = std::move(keys);
  source->chains = points.chains();
  source->draws = points.draws();
  return source;
}

std::unique_ptr<Pointwise> DrawnModel::log_likelihood() {
  std::size_t first_output = 0;
  for (const Variable& variable : model().output_variables()) {
    if (model().has_program() && variable.name == "log_lik" && variable.role != Variable::Role::parameter) {
      return declared_log_likelihood(variable, first_output);
    }
    first_output += element_count(variable.dims);
  }
  attribution().require_observations();
  TraceBlock trace = [this](std::size_t first, std::size_t count) {
    return attribution_->log_likelihoods(first, count, has_new_data);
  };
  // Integer parameters are summed out only for the fitted data, since new data had no part in fitting them.
  if (model().integers() > 0 && !has_new_data) {
    const Graph given_integers = attribution_->log_likelihoods(0, attribution_->observations().size(), true);
    const auto sums =
        std::make_shared<LabelSums>(attribution_->prior_density(), given_integers, integer_supports(model()));
    trace = [sums](std::size_t first, std::size_t count) { return sums->log_likelihoods(first, count); };
  }
  auto source = described(std::make_unique<Compiled>(shared_from_this(), Evaluator(points, device), trace),
                          attribution_->observations());
  source->lines = attribution_->lines();
  return source;
}

std::unique_ptr<Pointwise> DrawnModel::declared_log_likelihood(const Variable& log_lik,
                                                               std::size_t first_output) {
  const stan::Attribution* observations = nullptr;
  try {
    attribution().require_observations();
    observations = &attribution();
  } catch (const UserError&) {
    // The error is ignored, because a program declares log_lik for just this case.
  }
  const std::vector<double> two_draws[] = {points.row(0), points.row(points.rows() - 1)};
  std::vector<stan::PairedElement> elements =
      stan::pair_log_lik(*tagged_, observations, two_draws, first_output, element_names(log_lik));
  std::vector<Observation> keys;
  for (stan::PairedElement& element : elements) keys.push_back(std::move(element.key));
  std::optional<Graph> outputs = model().trace_outputs();
  if (!outputs)
    return described(std::make_unique<Interpreted>(shared_from_this(), std::move(elements)), keys);
  const auto stream = [draws = points.draws()](std::size_t row) {
    return static_cast<double>(stream_of(row / draws, row % draws));
  };
  const auto trace = [whole = std::move(*outputs), elements = std::move(elements)](std::size_t first,
                                                                                   std::size_t count) {
    Graph part(whole.inputs());
    const Graph::Scope scope(part);
    Copier copy(whole);
    for (const stan::PairedElement& element : std::span(elements).subspan(first, count)) {
      const Real score = copy(whole.outputs()[element.output]);
      part.add_output(score + Real::data(element.correction));
    }
    return part;
  };
  return described(
      std::make_unique<Compiled>(shared_from_this(), Evaluator(points, device, seed, stream), trace), keys);
}

Evaluator DrawnModel::predictive_evaluator() const {
  if (points.rows() > max_predictive_draws) {
    throw UserError(fmt::format("predictions can be made from at most {} draws", max_predictive_draws));
  }
  return {points, device, seed, [](std::size_t row) { return static_cast<double>(row); }};
}

std::unique_ptr<Pointwise> DrawnModel::of_elements(Graph (stan::Predictive::*trace)(std::size_t, std::size_t)
                                                       const) {
  const std::vector<Observation>& keys = predictive().elements();
  auto source = described(std::make_unique<Compiled>(shared_from_this(), predictive_evaluator(),
                                                     std::bind_front(trace, &*predictive_)),
                          keys);
  source->lines = attribution_->lines();
  return source;
}

std::unique_ptr<Pointwise> DrawnModel::predictive_draws() { return of_elements(&stan::Predictive::draws); }

std::unique_ptr<Pointwise> DrawnModel::recorded_draws() {
  return of_elements(&stan::Predictive::recorded_draws);
}

std::vector<Observation> DrawnModel::completed_elements() {
  std::vector<Observation> elements = predictive().elements();
  if (!predictive_->has_censored()) return elements;
  std::vector<double> inputs = points.row(points.rows() - 1);
  inputs.insert(inputs.end(), {static_cast<double>(seed), 0});
  const std::vector<double> values = evaluate(predictive_->draws_and_completions(), inputs).outputs;
  for (std::size_t k = 0, next = elements.size(); k < elements.size(); ++k) {
    if (predictive_->is_censored(k)) elements[k].values = {values[next++]};
    elements[k].variable = predictive_->sample_of(k);
  }
  return elements;
}

std::unique_ptr<Pointwise> DrawnModel::predictive_means() {
  return predictive().has_means() ? of_elements(&stan::Predictive::means) : nullptr;
}

Draws DrawnModel::outputs(const std::vector<Variable>& variables, const std::filesystem::path& output) const {
  Draws result{
      .chains = points.chains(), .draws = points.draws(), .walkers = walkers, .variables = variables};
  const std::shared_ptr<Device> opened = output_device(device);
  const Outputs kept(model(), variables, *opened, seed);
  const std::size_t size = points.rows() * std::max(kept.elements().size(), points.width());
  DrawStorage storage{affordable_numbers(size, 2), affordable_numbers(DrawTable::default_block, 12)};
  if (!output.empty()) storage.folder = std::filesystem::absolute(output).parent_path();
  result.values = kept.compute(points, storage);
  summarize_outputs(kept, result);
  drop_unkept(kept, result);
  return result;
}

}  // namespace warpfrog
