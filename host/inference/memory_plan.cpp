#include "host/inference/memory_plan.hpp"

#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "host/inference/chains/method.hpp"
#include "host/inference/chains/walkers.hpp"
#include "host/support/available_memory.hpp"
#include "host/support/option_text.hpp"

namespace warpfrog {
namespace {

constexpr double number = sizeof(double);
constexpr double open_ended_bytes = 4e9;
constexpr double largest_block = 256 << 20;

// These bytes cover stacks, small buffers and the allocator's waste.
constexpr double overhead = 12e6;

// Each output element has a name and a summary, and both are also formatted as text.
constexpr double bytes_per_element = 1500;

// The numbers that decide a run's size. To advise on a run that does not fit, `remedies` tries other values.
struct Shape {
  const Backend* backend;
  double chains;
  double draws;
  double threads;
  double dimension;
  double integers;
  double elements;
  double shared_elements;  // elements that share their storage with the points
  double kept_elements;
  double parameter_elements;
  int max_depth;
  std::optional<int> warmup;
  bool is_dense;
  bool uses_gradient;
  std::optional<double> saved_draws = {};  // set only if the run is resumed

  double rows() const { return chains * draws; }
  double point_bytes() const { return number * dimension + sizeof(int) * integers; }

  // Starts, the search for them and the chains take a few copies of the points.
  double state() const {
    return overhead + 3 * chains * point_bytes() + 200 * chains + bytes_per_element * elements / 8 +
           backend->host_bytes(static_cast<int>(chains), max_depth, static_cast<int>(threads));
  }

  // Up to four windows are held, and are copied as they grow, or for the metric.
  double windows() const {
    if (warmup == 0 || dimension == 0) return 0;
    const double longest = std::clamp(warmup.value_or(100) / 4.0, 4.0, 50.0);
    const double kept =
        std::clamp(std::floor(Window::numbers_per_launch / (chains * dimension)), 2.0, longest);
    const double rows = 4 * kept * chains, samples = std::min(0.75 * rows, 8192.0);
    const double copies = uses_gradient ? 2 : 1;
    const double rank = std::min({dimension, samples / 3, is_dense ? 2000.0 : 50.0});
    return number * dimension * (copies * rows + std::max(0.75 * rows, (copies + 1) * samples) + 4 * rank) +
           number * 10 * rank * rank + sizeof(DrawStats) * rows;
  }

  // The sampler's statistics are held twice. Each thread sorts and transforms the draws of one element.
  double bytes_per_row() const { return 120 + 70 * std::min(threads, elements); }

  // The bytes that sampling needs, not counting the draws that could go to a file.
  double sampling() const {
    const double least_blocks = 3 * number * chains * (dimension + integers + elements);
    return std::min(1.0 * draws_per_turn(1), draws) * chains * point_bytes() + least_blocks +
           bytes_per_element * elements + rows() * bytes_per_row();
  }

  double memory() const { return state() + std::max(windows(), sampling()); }

  // A history may be copied as it grows, and the outputs are held beside it.
  DrawStorage storage(double room, const std::string& folder) const {
    const double spare = std::max(room - state() - sampling(), 0.0) / number;
    DrawStorage plan{static_cast<std::size_t>(std::min(spare / 3, 1e18)),
                     static_cast<std::size_t>(std::min(spare / 12, largest_block / number))};
    if (!folder.empty()) plan.folder = folder;
    return plan;
  }

  double spilled(const DrawStorage& storage) const {
    const auto bytes = [&](double width) {
      return rows() * width > static_cast<double>(storage.most_held) ? number * rows() * width : 0;
    };
    return bytes(dimension + integers) + bytes(elements - shared_elements);
  }

  // This is a lower bound on the size of the fit's file, since integers are narrower than doubles.
  double fit_bytes() const {
    const double posterior = number * kept_elements - sizeof(int) * std::min(integers, kept_elements);
    return rows() * (posterior + number * dimension + integers + 2 * number);
  }

  double new_checkpoint_bytes() const {
    return chains * (draws - saved_draws.value_or(0)) * (point_bytes() + sizeof(DrawStats));
  }
};

Shape shape_of(const SampleOptions& options, const ChainSet& chain_set, const Outputs& outputs,
               double draws) {
  const std::vector<OutputElement>& elements = outputs.elements();
  const auto count = [&](auto value, auto member) {
    return static_cast<double>(std::ranges::count(elements, value, member));
  };
  return {&chain_set.backend,
          static_cast<double>(chain_set.chains),
          draws,
          static_cast<double>(tbb::this_task_arena::max_concurrency()),
          static_cast<double>(chain_set.dimension()),
          static_cast<double>(chain_set.integer_count),
          static_cast<double>(elements.size()),
          static_cast<double>(elements.size() - outputs.computed_count()),
          count(true, &OutputElement::is_kept),
          count(Variable::Role::parameter, &OutputElement::role),
          options.depth_limit(),
          options.warmup,
          options.metric == MetricKind::dense,
          chain_set.uses_gradient};
}

using Fits = std::function<bool(const Shape&)>;

// Halves a count until the run fits. False if it never does.
bool reduce(Shape& shape, double Shape::*count, double least, const Fits& fits) {
  while (!fits(shape) && shape.*count > least) shape.*count = std::max(std::floor(shape.*count / 2), least);
  return fits(shape);
}

std::string set_to(std::string_view id, double count) {
  return option_with(id, fmt::format("{:.0f}", count));
}

// Lists changes to the options, each of which would make the run fit by itself.
std::vector<std::string> remedies(const Shape& shape, const SampleOptions& options, const Fits& fits) {
  std::vector<std::string> found;
  if (Shape other = shape;
      reduce(other, &Shape::draws, std::max(20.0, shape.saved_draws.value_or(0)), fits)) {
    found.push_back(shape.saved_draws ? set_to("draws", other.draws)
                    : options.draws   ? set_to("draws", other.draws) + " (" + option_name("thin") +
                                          " keeps the chains as long)"
                                    : set_to("ess", other.rows()));
  }
  if (Shape other = shape; reduce(other, &Shape::threads, 1, fits))
    found.push_back(set_to("threads", other.threads));
  if (shape.saved_draws) return found;
  // With fewer chains, each must make more draws to reach the same ESS.
  const Fits fits_with_chains = [&](Shape other) {
    if (!options.draws) other.draws = std::max(other.draws, std::ceil(options.ess / other.chains));
    return fits(other);
  };
  if (Shape other = shape;
      !sampler_of(options).has_walkers && reduce(other, &Shape::chains, 1, fits_with_chains))
    found.push_back(set_to("chains", other.chains));
  Shape thrifty = shape;
  thrifty.is_dense = false;
  if (fits(thrifty)) found.push_back(option_with("metric", "low-rank"));
  thrifty = shape;
  thrifty.elements = shape.parameter_elements;
  thrifty.kept_elements = std::min(shape.kept_elements, shape.parameter_elements);
  if (fits(thrifty)) found.push_back(option_name("keep") + " with the parameters alone");
  if (Shape other = shape; found.empty() && !reduce(other, &Shape::chains, 4, fits_with_chains) &&
                           options.draws && reduce(other, &Shape::draws, 20, fits)) {
    found.push_back(set_to("chains", other.chains) + ' ' + set_to("draws", other.draws));
  }
  return found;
}

std::string advice(const std::vector<std::string>& remedies) {
  if (remedies.empty())
    return "Fewer " + option_name("chains") + " or " + option_name("draws") +
           " would not be enough: it needs a larger machine";
  std::string text = "It would fit with " + remedies.front();
  for (std::size_t k = 1; k < remedies.size(); ++k) text += ", or " + remedies[k];
  return text;
}

void require_memory(const Shape& shape, const SampleOptions& options, const AvailableMemory& machine,
                    double room) {
  const Fits fits = [&](const Shape& other) { return other.memory() <= room; };
  if (fits(shape)) return;
  std::vector<std::string> found = remedies(shape, options, fits);
  const double total = shape.memory() + machine.resident;
  if (shape.memory() <= machine.bytes)
    found.push_back(option_with("memory", fmt::format("{:.0f}M", 1.05 * total / (1 << 20))));
  throw UserError(fmt::format(
      "{:.0f} chains of {:.0f} draws need {} of memory, even with the draws on disk, and {} allows {}. {}",
      shape.chains, shape.draws, bytes_text(total),
      room < machine.bytes ? option_name("memory") : machine.bound, bytes_text(room + machine.resident),
      advice(found)));
}

void require_disk(const Shape& shape, const SampleOptions& options, const AvailableMemory& machine,
                  double room) {
  const std::string folder = shape.storage(room, options.scratch).folder;
  const auto bytes = [&](const Shape& other) {
    return other.spilled(other.storage(room, folder)) +
           (options.scratch.empty() ? 0 : other.fit_bytes() + other.new_checkpoint_bytes());
  };
  struct statfs disk {};
  // Some network file systems report no size.
  if (statfs(folder.c_str(), &disk) != 0 || disk.f_blocks == 0) return;
  const double free = static_cast<double>(disk.f_bavail) * static_cast<double>(disk.f_bsize);
  const bool is_memory = disk.f_type == TMPFS_MAGIC;
  const Fits fits = [&](const Shape& other) {
    const double held = other.memory() + number * other.rows() * (other.dimension + other.elements);
    return bytes(other) <= free && (!is_memory || bytes(other) + std::min(held, room) <= machine.bytes);
  };
  if (bytes(shape) == 0 || fits(shape)) return;
  std::vector<std::string> found = remedies(shape, options, fits);
  found.push_back(option_name("output") + " on a larger disk");
  throw std::runtime_error(
      fmt::format("not enough space in {}: {:.0f} chains of {:.0f} draws need {} there, and {}. {}", folder,
                  shape.chains, shape.draws, bytes_text(bytes(shape)),
                  bytes(shape) > free ? bytes_text(free) + " are free"
                                      : "its files take memory, of which there is too little",
                  advice(found)));
}

}  // namespace

MemoryPlan plan_memory(const SampleOptions& options, const ChainSet& chain_set, const Outputs& outputs,
                       double goal, std::optional<std::size_t> saved_draws) {
  const double draws = std::max(goal, static_cast<double>(saved_draws.value_or(0)));
  const AvailableMemory machine = available_memory();
  const double room = std::min(machine.bytes, options.memory.value_or(HUGE_VAL) - machine.resident);
  Shape shape = shape_of(options, chain_set, outputs, draws);
  shape.saved_draws = saved_draws;
  require_memory(shape, options, machine, room);
  require_disk(shape, options, machine, room);
  if (!options.draws) {
    const double for_size =
        open_ended_bytes / number / (shape.dimension + shape.integers + shape.elements + 10);
    const double for_memory =
        shape.rows() + (room - shape.state() - shape.sampling()) / 2 / shape.bytes_per_row();
    shape.draws = std::max(draws, std::floor(std::min(for_size, for_memory) / shape.chains));
  }
  const DrawStorage storage = shape.storage(room, options.scratch);
  const double per_draw = shape.chains * std::max(shape.dimension + shape.integers, 1.0);
  return {storage, shape.draws, static_cast<double>(storage.most_held) / per_draw};
}

}  // namespace warpfrog
