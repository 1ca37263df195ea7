#include "host/inference/latents/mapping.hpp"

#include <algorithm>
#include <numeric>

namespace warpfrog {
namespace {

// Pieces of this many numbers stay in a CPU's cache while they are transposed.
constexpr std::size_t numbers_per_piece = 1 << 16;
// Each call of a GPU waits for it, so it takes larger pieces.
constexpr std::size_t numbers_per_piece_on_card = 1 << 22;

std::size_t rows_per_piece(Device& device, std::size_t dimension) {
  return std::max<std::size_t>((device.gpu() ? numbers_per_piece_on_card : numbers_per_piece) / dimension,
                               64);
}

}  // namespace

Mapping::Mapping(std::unique_ptr<Backend> backend, const Graph& conversions)
    : backend_(std::move(backend)),
      conversions_(backend_->device().compile_outputs(conversions)),
      dimension_(conversions.inputs()) {}

std::vector<double> Mapping::convert(std::span<double> points, int first_output) const {
  std::vector<int> wanted(dimension_);
  std::iota(wanted.begin(), wanted.end(), first_output);
  wanted.push_back(static_cast<int>(dimension_));
  const std::size_t count = points.size() / dimension_,
                    piece = rows_per_piece(backend_->device(), dimension_);
  std::vector<double> columns, log_jacobians;
  for (std::size_t first = 0; first < count; first += piece) {
    std::vector<std::uint8_t> failed(std::min(piece, count - first));
    const std::size_t rows = failed.size();
    double* const own = &points[first * dimension_];
    columns.resize(wanted.size() * rows);
    conversions_->run(own, wanted, columns.data(), rows, failed);
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t i = 0; i < dimension_; ++i) own[row * dimension_ + i] = columns[i * rows + row];
    }
    log_jacobians.insert(log_jacobians.end(), columns.end() - static_cast<std::ptrdiff_t>(rows),
                         columns.end());
  }
  return log_jacobians;
}

std::vector<double> Mapping::to_model(std::span<double> points) const { return convert(points, 0); }

void Mapping::from_model(std::span<double> points) const {
  convert(points, static_cast<int>(dimension_) + 1);
}

void Mapping::to_model(Device& memory, const DrawRows& rows, std::size_t draws) const {
  const std::size_t count = draws * rows.layout.chains, piece = rows_per_piece(memory, dimension_);
  std::vector<double> points;
  std::vector<DrawStats> stats;
  for (std::size_t first = 0; first < count; first += piece) {
    stats.resize(std::min(piece, count - first));
    points.resize(stats.size() * dimension_);
    const std::size_t point_bytes = points.size() * sizeof(double),
                      stat_bytes = stats.size() * sizeof(DrawStats);
    memory.download(points.data(), rows.positions + first * dimension_, point_bytes);
    memory.download(stats.data(), rows.stats + first, stat_bytes);
    const std::vector<double> log_jacobians = to_model(points);
    for (std::size_t row = 0; row < stats.size(); ++row) stats[row].log_density -= log_jacobians[row];
    memory.upload(rows.positions + first * dimension_, points.data(), point_bytes);
    memory.upload(rows.stats + first, stats.data(), stat_bytes);
    memory.traffic.bytes += 2 * (point_bytes + stat_bytes);
  }
}

}  // namespace warpfrog
