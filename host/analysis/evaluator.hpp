// Runs graphs of outputs at many draws, by compiled kernels.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "host/backends/backend.hpp"
#include "host/files/stored_model.hpp"

namespace warpfrog {

// One that is good only for compiling outputs. `auto` stays on the host, where their results are needed.
std::unique_ptr<Backend> output_backend(const std::string& device);

class Evaluator {
 public:
  // The inputs of a graph are a point, which must outlive this.
  Evaluator(const Points& points, const std::string& device);
  // They are a point, the seed and `stream(row)`.
  Evaluator(const Points& points, const std::string& device, std::uint32_t seed,
            const std::function<double(std::size_t)>& stream);

  // `block` is [output][row].
  void run(const Graph& graph, std::span<double> block);

  // For more outputs than could be held at every draw. `block` is [output][row], for `rows` from `first`.
  using Visit = std::function<void(std::size_t first, std::size_t rows, std::span<const double> block)>;
  void run_by_rows(const Graph& graph, const Visit& visit);

 private:
  void run_rows(OutputKernel& kernel, std::size_t first, std::size_t rows, std::span<double> block);

  std::unique_ptr<Backend> backend_;
  std::vector<double> extended_;
  const double* inputs_;
  std::size_t width_;
  std::size_t rows_;
};

}  // namespace warpfrog
