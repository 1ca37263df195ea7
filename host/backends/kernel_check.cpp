#include "host/backends/kernel_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>

#include "host/backends/cuda/driver.hpp"
#include "host/support/stop.hpp"
#include "host/toolchain/cache.hpp"
#include "host/toolchain/gpu_compiler.hpp"
#include "models/graph/block.hpp"
#include "models/graph/evaluate.hpp"
#include "models/graph/operations.hpp"

namespace warpfrog {
namespace {

using Numbers = std::vector<double>;

// A number may differ by `relative` times its own size, and by a hundred times what moving the inputs by
// `nudge` does to it. The second part allows for cancellation, for matrices that are nearly singular, and for
// chaos.
struct Tolerance {
  double relative;
  double nudge;
  bool is_strict;  // if not, a number must be wrong at most of the points to condemn the kernel
};

constexpr double nudge_factor = 100;
constexpr Tolerance for_doubles{1e-6, 1e-11, true};
constexpr Tolerance for_floats{1e-3, 1e-7, false};
// A kernel's solver may take other steps than the interpreter's. With the loose tolerances that programs ask
// for, their answers then differ by up to 2%.
constexpr Tolerance for_solvers{5e-2, 1e-5, false};

bool has_solver(const Graph& graph) {
  for (NodeId id = graph.inputs(); id < graph.size(); ++id) {
    if (graph.node(id).primitive == &operations::block && !graph.block(id).bodies.empty()) return true;
  }
  return false;
}

constexpr std::size_t most_points = 4;

// The interpreter takes about a second for each 10^7 operands, so the largest models get fewer points.
std::size_t points_for(const Graph& graph) {
  double operands = 0;
  for (NodeId id = graph.inputs(); id < graph.size(); ++id) {
    const Graph::Node& node = graph.node(id);
    operands +=
        1.0 * node.operand_count * (node.primitive == &operations::gather ? 1 : std::max(node.rows, 1));
    if (node.primitive == &operations::block) operands += graph.block(id).work / 10;
  }
  return operands < 1e7 ? most_points : 1;
}

struct Reference {
  Numbers point;
  Numbers values;
  Numbers slack;
};

// What is being compared. `interpret` returns nothing at a point that is rejected.
struct Comparison {
  const Graph& graph;
  Tolerance tolerance;
  std::size_t continuous;  // how many leading inputs are continuous, and so may be nudged
  std::function<Numbers(std::mt19937_64&, double radius)> make_point;
  std::function<Numbers(const Numbers& point)> interpret;
  std::function<Numbers(const Numbers& points, std::size_t rows)> run_kernel;  // gives [row][number]
  std::function<std::string(std::size_t)> name_of;
};

double uniform(std::mt19937_64& random) { return static_cast<double>(random() >> 11) * 0x1p-53; }

std::vector<Reference> find_references(const Comparison& comparison) {
  constexpr std::size_t attempts_for_each = 16;
  // The first radius suits most programs. The others serve those that reject every point of that size.
  constexpr std::array radii = {1.0, 0.3, 2.0, 0.03};
  const Tolerance& tolerance = comparison.tolerance;
  const std::size_t wanted = points_for(comparison.graph);
  std::mt19937_64 random;
  std::vector<Reference> references;
  std::size_t rejected = 0;
  while (references.size() < wanted && rejected < attempts_for_each * wanted) {
    throw_if_stopped();
    Reference reference{comparison.make_point(random, radii[rejected % radii.size()])};
    reference.values = comparison.interpret(reference.point);
    Numbers nudged = reference.point;
    for (std::size_t i = 0; i < comparison.continuous; ++i)
      nudged[i] += tolerance.nudge * (2 * uniform(random) - 1);
    const Numbers beside = reference.values.empty() ? Numbers() : comparison.interpret(nudged);
    if (beside.empty()) {
      ++rejected;
      continue;
    }
    // A small result may be a sum of large terms that cancel, so its slack grows with the largest result.
    double largest = 0;
    for (const double value : reference.values)
      largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
    for (std::size_t k = 0; k < beside.size(); ++k) {
      const double value = reference.values[k];
      reference.slack.push_back(tolerance.relative * (1 + std::abs(value) + largest / 100) +
                                nudge_factor * std::abs(beside[k] - value));
    }
    references.push_back(std::move(reference));
  }
  return references;
}

bool compare(const Comparison& comparison) {
  const std::vector<Reference> references = find_references(comparison);
  if (references.empty()) return false;
  // The points are repeated, so that every thread of a warp takes part, and more than one block.
  constexpr std::size_t most_rows = 40, most_numbers = std::size_t{1} << 18;
  const std::size_t count = references.size(), width = references[0].values.size();
  const std::size_t rows = std::clamp(most_numbers / (width + references[0].point.size()), count, most_rows);
  Numbers points;
  for (std::size_t row = 0; row < rows; ++row) {
    const Numbers& point = references[row % count].point;
    points.insert(points.end(), point.begin(), point.end());
  }
  const Numbers results = comparison.run_kernel(points, rows);

  for (std::size_t k = 0; k < width; ++k) {
    std::bitset<most_points> is_wrong;
    for (std::size_t row = 0; row < rows; ++row) {
      const Reference& reference = references[row % count];
      const double got = results[row * width + k], want = reference.values[k];
      if (!std::isfinite(reference.slack[k]) || std::abs(got - want) <= reference.slack[k]) continue;
      is_wrong.set(row % count);
      // At one wild point, a kernel may overflow where the interpreter does not.
      const bool is_certain = comparison.tolerance.is_strict && std::isfinite(got);
      if (!is_certain && 2 * is_wrong.count() <= count) continue;
      throw WrongKernel(fmt::format("it gives {:.9g} for {}, and the interpreter {:.9g}", got,
                                    comparison.name_of(k), want));
    }
  }
  return true;
}

void check_once(const Gpu& gpu, std::string_view identity, const std::function<bool()>& compare) {
  if (!gpu.is_cuda()) return;
  const Card& card = gpu.card();
  const CudaVersion driver = cuda_driver_version();
  const GpuCompiler compiler(card.architecture, driver);
  const std::string machine =
      fmt::format("{}, {}, driver for CUDA {}", card.name, compiler.describe(), driver.text());
  try {
    toolchain::cached({identity, embedded_headers(), {}, compiler.nvrtc().folder, machine}, ".checked",
                      [&] { return compare() ? "passed" : ""; });
  } catch (const WrongKernel& error) {
    throw WrongKernel(fmt::format(
        "the GPU's kernel is wrong ({}): {}. Please report this, with the output of `warpfrog doctor`",
        machine, error.what()));
  }
}

}  // namespace

bool compare_density(const CheckedDensity& expected, Density& kernel) {
  const Graph& graph = expected.graph;
  const std::size_t inputs = graph.inputs();
  std::size_t continuous = inputs - expected.constants;
  for (const IntegerGroup& group : expected.integers) continuous -= group.support.lower.size();
  const std::size_t derivatives = expected.has_gradient ? continuous : 0;

  const auto make_point = [&](std::mt19937_64& random, double radius) {
    Numbers point(inputs);
    for (double& x : point) x = radius * (2 * uniform(random) - 1);
    for (const IntegerGroup& group : expected.integers) {
      for (std::size_t i = 0; i < group.support.lower.size(); ++i) {
        const auto small = static_cast<double>(random() % 3);
        point[group.first_input + i] = std::clamp(small, group.support.lower[i], group.support.upper[i]);
      }
    }
    return point;
  };
  const auto interpret = [&](const Numbers& point) {
    const Evaluation evaluation = evaluate(graph, point, expected.has_gradient);
    if (!std::isfinite(evaluation.total)) return Numbers();
    Numbers numbers{evaluation.total};
    std::copy_n(evaluation.gradient.begin(), derivatives, std::back_inserter(numbers));
    return numbers;
  };
  const auto run_kernel = [&](const Numbers& points, std::size_t rows) {
    const Densities densities = kernel.evaluate(points.data(), rows);
    Numbers numbers;
    for (std::size_t row = 0; row < rows; ++row) {
      numbers.push_back(densities.log_densities[row]);
      std::copy_n(densities.gradients.data() + row * inputs, derivatives, std::back_inserter(numbers));
    }
    return numbers;
  };
  const auto name_of = [](std::size_t k) {
    return k == 0 ? "the log density" : fmt::format("element {} of the gradient", k);
  };
  const Tolerance tolerance = has_solver(graph) ? for_solvers : expected.is_single ? for_floats : for_doubles;
  return compare({graph, tolerance, continuous, make_point, interpret, run_kernel, name_of});
}

bool compare_outputs(const Graph& outputs, OutputKernel& kernel) {
  const std::size_t inputs = outputs.inputs(), width = outputs.outputs().size();
  if (width == 0) return true;
  // The last inputs may be a seed and a stream, which must not be negative.
  const auto make_point = [&](std::mt19937_64& random, double radius) {
    Numbers point(inputs);
    for (double& x : point) x = radius * (0.1 + uniform(random));
    return point;
  };
  const auto interpret = [&](const Numbers& point) {
    Evaluation evaluation = evaluate(outputs, point, /*with_gradient=*/false);
    return std::isnan(evaluation.total) ? Numbers() : std::move(evaluation.outputs);
  };
  const auto run_kernel = [&](const Numbers& points, std::size_t rows) {
    std::vector<int> wanted(width);
    std::iota(wanted.begin(), wanted.end(), 0);
    std::vector<std::uint8_t> failed(rows);
    Numbers by_output(width * rows), by_row(width * rows);
    kernel.run(points.data(), wanted, by_output.data(), rows, failed);
    for (std::size_t i = 0; i < by_row.size(); ++i) by_row[i] = by_output[i % width * rows + i / width];
    return by_row;
  };
  // Rounding can tip a comparison or a random integer, so one wrong point never fails a kernel of outputs.
  Tolerance tolerance = has_solver(outputs) ? for_solvers : for_doubles;
  tolerance.is_strict = false;
  const auto name_of = [](std::size_t k) { return fmt::format("output {}", k + 1); };
  return compare({outputs, tolerance, inputs, make_point, interpret, run_kernel, name_of});
}

void check_density(const Gpu& gpu, std::string_view identity, const CheckedDensity& expected,
                   Density& kernel) {
  check_once(gpu, identity, [&] { return compare_density(expected, kernel); });
}

void check_outputs(const Gpu& gpu, std::string_view identity, const Graph& outputs, OutputKernel& kernel) {
  check_once(gpu, identity, [&] { return compare_outputs(outputs, kernel); });
}

}  // namespace warpfrog
