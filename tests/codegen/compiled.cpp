#include "tests/codegen/compiled.hpp"

#include <gtest/gtest.h>

#include <barrier>
#include <cmath>
#include <random>
#include <thread>

#include "host/toolchain/toolchain.hpp"
#include "models/codegen/kernel.hpp"
#include "models/graph/evaluate.hpp"
#include "tests/toolchain/skip.hpp"

namespace warpfrog {
namespace {

constexpr int team_size = 3;

constexpr const char* lanes_entry = R"(
extern "C" void run(warpfrog::Tables tables, double* value, double* adjoint, double* total) {
  using T = warpfrog::math::Lanes;
  const T result = warpfrog::log_density<T>(warpfrog::Solo{}, tables, (T*)value, (T*)adjoint);
  __builtin_memcpy(total, &result, sizeof result);
})";

constexpr const char* team_entry = R"(
struct Threads {
  int index, count;
  double* shares;
  void (*wait)(void*);
  void* barrier;
  int rank() const { return index; }
  int size() const { return count; }
  void sync() const { wait(barrier); }
  double sum(double share) const {
    shares[index] = share;
    sync();
    double total = 0;
    for (int i = 0; i < count; ++i) total += shares[i];
    sync();
    return total;
  }
};
extern "C" double run(warpfrog::Tables tables, double* value, double* adjoint, int index, int count, double* shares,
                      void (*wait)(void*), void* barrier) {
  return warpfrog::log_density<double>(Threads{index, count, shares, wait, barrier}, tables, value, adjoint);
})";

constexpr const char* gpu_entry = R"(
#include "kernels/cuda/teams.hpp"
extern "C" __global__ void run(warpfrog::Tables tables, double* memory) {
  using namespace warpfrog;
  const gpu::Interleaved value{memory + threadIdx.x};
  value[0] = log_density<double>(Solo{}, tables, value, value + 1000);
})";

using Points = std::vector<std::vector<double>>;

// Aligned for lanes, and full of NaNs so that reading an unset slot shows.
class Memory {
 public:
  explicit Memory(int count) : storage_(count + 8, std::nan("")) {}
  double* data() { return storage_.data() + (8 - reinterpret_cast<std::uintptr_t>(storage_.data()) / 8 % 8); }

 private:
  std::vector<double> storage_;
};

std::vector<Evaluation> run_on_lanes(const Graph& graph, const Points& points) {
  const int lanes = native_lanes();
  const Kernel kernel = emit_log_density(graph, Sharing::solo);
  const HostModule module =
      compile_for_host("#define WF_LANES " + std::to_string(lanes) + "\n" + kernel.source + lanes_entry);
  std::vector<Evaluation> results;
  for (std::size_t first = 0; first < points.size(); first += lanes) {
    Memory value(lanes * kernel.value_slots), adjoint(lanes * kernel.adjoint_slots);
    for (int i = 0; i < lanes * kernel.inputs; ++i) value.data()[i] = points[first + i % lanes][i / lanes];
    std::vector<double> totals(lanes);
    module.function<void(Tables, double*, double*, double*)>("run")(kernel.tables(), value.data(),
                                                                    adjoint.data(), totals.data());
    for (const double total : totals) results.push_back({.total = total});
    for (int i = 0; i < lanes * kernel.inputs; ++i)
      results[first + i % lanes].gradient.push_back(adjoint.data()[i]);
  }
  return results;
}

std::vector<Evaluation> run_on_team(const Graph& graph, const Points& points) {
  const Kernel kernel = emit_log_density(graph, Sharing::team);
  const HostModule module = compile_for_host(kernel.source + team_entry);
  auto* run =
      module.function<double(Tables, double*, double*, int, int, double*, void (*)(void*), void*)>("run");
  std::vector<Evaluation> results;
  for (const std::vector<double>& point : points) {
    Memory value(kernel.value_slots), adjoint(kernel.adjoint_slots);
    std::copy(point.begin(), point.end(), value.data());
    std::barrier barrier(team_size);
    const auto wait = [](void* shared) { static_cast<decltype(barrier)*>(shared)->arrive_and_wait(); };
    std::vector<double> shares(team_size), totals(team_size);
    std::vector<std::jthread> threads;
    threads.reserve(team_size);
    for (int rank = 0; rank < team_size; ++rank) {
      threads.emplace_back([&, rank] {
        totals[rank] = run(kernel.tables(), value.data(), adjoint.data(), rank, team_size, shares.data(),
                           wait, &barrier);
      });
    }
    threads.clear();
    results.push_back({.total = totals.back(), .gradient = {adjoint.data(), adjoint.data() + kernel.inputs}});
  }
  return results;
}

void expect_match(const Graph& graph, const Points& points, const std::vector<Evaluation>& results,
                  double tolerance) {
  int valid = 0;
  for (std::size_t p = 0; p < points.size(); ++p) {
    const Evaluation expected = evaluate(graph, points[p]);
    ASSERT_EQ(std::isfinite(results[p].total), std::isfinite(expected.total)) << "point " << p;
    if (!std::isfinite(expected.total)) continue;
    ++valid;
    EXPECT_NEAR(results[p].total, expected.total, tolerance * (1 + std::abs(expected.total)));
    double largest = 1;
    for (const double entry : expected.gradient) largest = std::max(largest, std::abs(entry));
    for (int i = 0; i < graph.inputs(); ++i) {
      ASSERT_NEAR(results[p].gradient[i], expected.gradient[i], tolerance * largest)
          << "point " << p << ", input " << i;
    }
  }
  EXPECT_GT(valid, 0);
}

}  // namespace

Graph trace(int inputs, const std::function<void(Graph&, const std::vector<Real>&)>& model) {
  Graph graph(inputs);
  std::vector<Real> x(inputs);
  for (int i = 0; i < inputs; ++i) x[i] = Graph::input(i);
  const Graph::Scope scope(graph);
  model(graph, x);
  return graph;
}

std::vector<Real> normal_data(int count, unsigned seed) {
  std::mt19937 engine(seed);
  std::normal_distribution<double> normal;
  std::vector<Real> data(count);
  for (Real& each : data) each = Real::data(normal(engine));
  return data;
}

void expect_cubin(const Graph& graph) {
  constexpr int architecture = 90;
  SKIP_FOR(why_no_nvrtc(architecture));
  EXPECT_NE(compile_to_cubin(emit_log_density(graph, Sharing::solo).source + gpu_entry, architecture), "");
}

void expect_kernels_match(const Graph& graph, double tolerance, const std::vector<double>& centre) {
  expect_kernels_match(graph, graph, tolerance, centre);
}

void expect_kernels_match(const Graph& graph, const Graph& reference, double tolerance,
                          const std::vector<double>& centre) {
  SKIP_FOR(why_no_host_compiler());
  Points points(8);
  for (std::size_t p = 0; p < points.size(); ++p) {
    for (const Real x : normal_data(graph.inputs(), 100 + p)) points[p].push_back(x.value());
    for (std::size_t i = 0; i < centre.size(); ++i) points[p][i] = centre[i] + 1e-9 * points[p][i];
  }
  {
    SCOPED_TRACE("on lanes");
    expect_match(reference, points, run_on_lanes(graph, points), tolerance);
  }
  SCOPED_TRACE("on a team");
  expect_match(reference, points, run_on_team(graph, points), tolerance);
}

}  // namespace warpfrog
