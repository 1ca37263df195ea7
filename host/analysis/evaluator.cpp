#include "host/analysis/evaluator.hpp"

#include <algorithm>
#include <numeric>

#include "host/backends/choose.hpp"

namespace warpfrog {

std::unique_ptr<Backend> output_backend(const std::string& device) {
  Graph graph(1);
  const Graph::Scope scope(graph);
  graph.add_term(-square(Graph::input(0)));
  return choose_backend(graph, nuts_sampler(), device, {}, {0, 0}).backend;
}

Evaluator::Evaluator(const Points& points, const std::string& device)
    : backend_(output_backend(device)),
      inputs_(points.values.data()),
      width_(points.dimension),
      rows_(points.rows()) {}

Evaluator::Evaluator(const Points& points, const std::string& device, std::uint32_t seed,
                     const std::function<double(std::size_t)>& stream)
    : Evaluator(points, device) {
  width_ += 2;
  extended_.reserve(rows_ * width_);
  for (std::size_t row = 0; row < rows_; ++row) {
    extended_.insert(extended_.end(), points.row(row).begin(), points.row(row).end());
    extended_.insert(extended_.end(), {static_cast<double>(seed), stream(row)});
  }
  inputs_ = extended_.data();
}

void Evaluator::run_rows(OutputKernel& kernel, std::size_t first, std::size_t rows, std::span<double> block) {
  std::vector<int> wanted(block.size() / rows);
  std::iota(wanted.begin(), wanted.end(), 0);
  std::vector<std::uint8_t> failed(rows);
  kernel.run(inputs_ + first * width_, wanted, block.data(), rows, failed);
}

void Evaluator::run(const Graph& graph, std::span<double> block) {
  if (graph.outputs().empty()) return;
  run_rows(*backend_->compile_outputs(graph), 0, rows_, block.first(graph.outputs().size() * rows_));
}

void Evaluator::run_by_rows(const Graph& graph, const Visit& visit) {
  constexpr std::size_t block_size = 1 << 22, fewest_rows = 32;
  const std::size_t outputs = graph.outputs().size();
  const std::size_t step = std::max(block_size / outputs, fewest_rows);
  const std::unique_ptr<OutputKernel> kernel = backend_->compile_outputs(graph);
  std::vector<double> block;
  for (std::size_t first = 0; first < rows_; first += step) {
    const std::size_t rows = std::min(step, rows_ - first);
    block.resize(outputs * rows);
    run_rows(*kernel, first, rows, block);
    visit(first, rows, block);
  }
}

}  // namespace warpfrog
