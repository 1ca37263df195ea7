// Runs graphs of outputs at many draws, by compiled kernels.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/backends/backend.hpp"
#include "host/inference/draws/draw_table.hpp"

namespace warpfrog {

// The device for outputs at stored draws. `auto` stays on the host, where their results are needed.
std::shared_ptr<Device> output_device(const std::string& device);

class Evaluator {
 public:
  // For graphs whose input is a point.
  Evaluator(DrawTable points, const std::string& device);
  // For graphs whose inputs are a point, the seed and `stream(row)`.
  Evaluator(DrawTable points, const std::string& device, std::uint32_t seed,
            std::function<double(std::size_t)> stream);

  // Whether the points are too many to hold, so that every run reads them again.
  bool is_streaming() const { return is_streaming_; }

  // `block` is [output][row].
  void run(const Graph& graph, std::span<double> block);

  // Like `run`, but leaves the block in a GPU's memory as [output][chain][draw], valid until the next call.
  // The points are uploaded once. Returns nothing unless the GPU can summarise, and has room for them.
  std::optional<DrawsView> run_on_card(const Graph& graph);

  // Use this if the outputs are too many to hold at every draw. `block` is [output][row], from row `first`.
  using Visit = std::function<void(std::size_t first, std::size_t rows, std::span<const double> block)>;
  void run_by_rows(const Graph& graph, const Visit& visit);

 private:
  // Calls `visit(first row, rows, their inputs)` for runs of up to `most_rows`.
  void for_each_input(std::size_t most_rows,
                      const std::function<void(std::size_t, std::size_t, const double*)>& visit);
  void read_inputs(const DrawBox& box);

  std::shared_ptr<Device> device_;
  DrawTable points_;
  std::uint32_t seed_;
  std::function<double(std::size_t)> stream_;
  std::size_t width_;
  bool is_streaming_;
  std::vector<double> inputs_;

  struct CardArrays {
    DeviceArray<double> inputs;
    DeviceArray<double> block;
    DeviceArray<std::uint8_t> failed;
  };
  std::optional<CardArrays> card_;
};

}  // namespace warpfrog
