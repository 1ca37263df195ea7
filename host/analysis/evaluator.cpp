#include "host/analysis/evaluator.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "host/backends/cuda/card_shares.hpp"
#include "host/backends/cuda/driver.hpp"
#include "host/backends/gpus.hpp"
#include "host/support/available_memory.hpp"
#include "host/support/stop.hpp"
#include "host/toolchain/toolchain.hpp"

namespace warpfrog {
namespace {

std::vector<int> all_outputs(std::size_t count) {
  std::vector<int> wanted(count);
  std::iota(wanted.begin(), wanted.end(), 0);
  return wanted;
}

void run_rows(OutputKernel& kernel, const double* inputs, std::size_t rows, std::size_t outputs,
              double* block, std::size_t stride) {
  std::vector<std::uint8_t> failed(rows);
  kernel.run(inputs, all_outputs(outputs), block, stride, failed);
}

}  // namespace

std::shared_ptr<Device> output_device(const std::string& device) {
  DeviceChoice choice = DeviceChoice::parse(device);
  if (choice.kind == DeviceKind::automatic && !why_no_host_compiler().empty()) {
    try {
      return open_gpu(DeviceKind::cuda, 0);
    } catch (const NoGpu&) {  // NOLINT(bugprone-empty-catch): compiling then says what the CPU lacks
    }
  }
  if (choice.kind == DeviceKind::automatic || choice.kind == DeviceKind::cpu) return cpu_device();
  return open_gpu(choice.kind, choice.candidates().front());
}

Evaluator::Evaluator(DrawTable points, const std::string& device)
    : Evaluator(std::move(points), device, 0, {}) {}

Evaluator::Evaluator(DrawTable points, const std::string& device, std::uint32_t seed,
                     std::function<double(std::size_t)> stream)
    : device_(output_device(device)),
      points_(std::move(points)),
      seed_(seed),
      stream_(std::move(stream)),
      width_(points_.width() + (stream_ ? 2 : 0)),
      is_streaming_(affordable_numbers(points_.rows() * width_, 3) < points_.rows() * width_) {
  if (!is_streaming_) read_inputs(points_.whole());
}

void Evaluator::read_inputs(const DrawBox& box) {
  inputs_.resize(box.rows() * width_);
  points_.part(box).read(inputs_.data(), box.by_row(width_ - points_.width()));
  const std::size_t first = box.chains.first * points_.draws() + box.draws.first;
  for (std::size_t row = 0; stream_ && row < box.rows(); ++row) {
    inputs_[(row + 1) * width_ - 2] = seed_;
    inputs_[(row + 1) * width_ - 1] = stream_(first + row);
  }
}

void Evaluator::for_each_input(std::size_t most_rows,
                               const std::function<void(std::size_t, std::size_t, const double*)>& visit) {
  if (is_streaming_) most_rows = std::min(most_rows, std::max<std::size_t>(points_.block() / 2 / width_, 8));
  for_each_run(points_.whole(), most_rows, [&](const DrawBox& box) {
    throw_if_stopped();
    const std::size_t first = box.chains.first * points_.draws() + box.draws.first;
    if (is_streaming_) read_inputs(box);
    visit(first, box.rows(), inputs_.data() + (is_streaming_ ? 0 : first * width_));
  });
}

void Evaluator::run(const Graph& graph, std::span<double> block) {
  if (graph.outputs().empty()) return;
  const std::unique_ptr<OutputKernel> kernel = device_->compile_outputs(graph);
  for_each_input(points_.rows(), [&](std::size_t first, std::size_t rows, const double* inputs) {
    run_rows(*kernel, inputs, rows, graph.outputs().size(), block.data() + first, points_.rows());
  });
}

std::optional<DrawsView> Evaluator::run_on_card(const Graph& graph) {
  const Gpu* gpu = device_->gpu();
  const std::size_t rows = points_.rows(), outputs = graph.outputs().size();
  if (!gpu || !gpu->is_cuda() || !can_summarize_on_device() || is_streaming_ || outputs == 0) return {};
  // No chains run here, so their share of the card is free.
  if (rows * (width_ + outputs) * sizeof(double) > bytes_of(CardShare::backend, gpu->card())) return {};
  if (!has_room_for_summaries(gpu->card(), rows)) return {};
  if (!card_)
    card_ = {{*device_, inputs_}, DeviceArray<double>(*device_), DeviceArray<std::uint8_t>(*device_, rows)};
  double* const block = card_->block.at_least(rows * outputs);
  device_->compile_outputs(graph)->run_on_device(card_->inputs.data(), all_outputs(outputs), block, rows,
                                                 {card_->failed.data(), rows});
  return DrawsView::dense(block, outputs, points_.chains(), points_.draws(), Memory::device);
}

void Evaluator::run_by_rows(const Graph& graph, const Visit& visit) {
  constexpr std::size_t fewest_rows = 32;
  const std::size_t outputs = graph.outputs().size();
  const std::size_t step = std::max(affordable_numbers(DrawTable::default_block, 8) / outputs, fewest_rows);
  const std::unique_ptr<OutputKernel> kernel = device_->compile_outputs(graph);
  std::vector<double> block;
  for_each_input(step, [&](std::size_t first, std::size_t rows, const double* inputs) {
    block.resize(outputs * rows);
    run_rows(*kernel, inputs, rows, outputs, block.data(), rows);
    visit(first, rows, block);
  });
}

}  // namespace warpfrog
