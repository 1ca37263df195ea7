// The recent draws of warm-up. They stay where the chains are, and the host gets only what it learns from.
#pragma once

#include <span>
#include <vector>

#include "host/backends/backend.hpp"
#include "host/inference/adaptation/metric.hpp"
#include "host/inference/chains/draw_buffer.hpp"

namespace warpfrog {

struct WindowView;

// Measures of the region that one chain has lately been in.
struct ChainMeasure {
  double log_density;  // the mean over its recent draws
  double log_volume;   // of the region around the chain, as the slopes of the density imply
};

// How well all chains together mix.
struct WindowMixing {
  // The largest ratio, among the coordinates and the log density, of the variance between halves of chains to
  // the variance within them. In equilibrium it is about the autocorrelation time over the length of a half.
  double disagreement = 0;
  // The autocorrelation time of the slowest coordinate, as if its draws were AR(1).
  double autocorrelation_time = 0;
};

// A window has no integers. Its log densities have them summed out, where that is possible.
class Window {
 public:
  // One launch of warm-up keeps at least two draws, and beyond that at most this many numbers.
  static constexpr std::size_t numbers_per_launch = 1 << 21;

  // Estimates the most draws that a window of so many chains will hold.
  static std::size_t usual_capacity(std::size_t chains, std::size_t dimension);

  Window(Tasks& tasks, const DrawLayout& layout);

  std::size_t draws() const { return draws_; }
  const DrawRows& rows() const { return buffer_.rows(); }

  // Adds draws, and returns where a launch is to write them.
  DrawRows extend(std::size_t draws);
  void keep_last(std::size_t draws);
  void release();

  // Both replace the window's contents.
  void assign(const Window& other);
  void upload(const HostDraws& draws);
  HostDraws download() const { return buffer_.download(draws_); }

  // Measures each chain from its last `draws` draws. Without gradients, it evaluates the density on both
  // sides of each chain along each coordinate, with the integers of `present` and these constants.
  std::vector<ChainMeasure> measure_chains(std::size_t draws, Backend& backend, const DrawRows& present,
                                           ConstantRows constants);

  // The window must hold at least two draws.
  WindowMixing mixing();

  // Returns evenly spaced draws of `chains`, but no more than an estimate of the metric needs.
  MetricSamples samples(std::span<const std::size_t> chains);

 private:
  WindowView view(std::size_t last_draws) const;
  void add_probed_volumes(const WindowView& window, Backend& backend, const DrawRows& present,
                          ConstantRows constants, double* results);

  Tasks& tasks_;
  DrawBuffer buffer_;
  DeviceArray<double> scratch_;
  DeviceArray<int> sampled_rows_;
  std::size_t draws_ = 0;
};

}  // namespace warpfrog
