#include "host/inference/latents/mapping.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/tasks/rows.hpp"

namespace warpfrog {
namespace {

// Pieces of this many numbers stay in a CPU's cache while they are transposed.
constexpr std::size_t numbers_per_piece = 1 << 17;
// Each call of a GPU waits for it, so it takes larger pieces.
constexpr std::size_t numbers_per_piece_on_card = 1 << 22;

}  // namespace

Mapping::Mapping(std::unique_ptr<Backend> backend, const Graph& conversions)
    : backend_(std::move(backend)),
      conversions_(backend_->device().compile_outputs(conversions)),
      dimension_(conversions.inputs()),
      on_host_(*cpu_device()),
      on_card_(backend_->memory()) {}

void Mapping::convert(Direction direction, Tasks& tasks, double* points, std::size_t count,
                      DrawStats* stats) const {
  std::vector<int> wanted(dimension_);
  std::iota(wanted.begin(), wanted.end(), direction == Direction::to_model ? 0 : dimension_ + 1);
  wanted.push_back(dimension_);
  const std::size_t numbers = backend_->device().gpu() ? numbers_per_piece_on_card : numbers_per_piece;
  const std::size_t piece = std::max<std::size_t>(numbers / wanted.size(), 64);
  const bool is_on_card = tasks.device().gpu() != nullptr;
  double* columns = nullptr;
  std::uint8_t* failed = nullptr;
  share_block(is_on_card ? on_card_ : on_host_, [&](auto place) {
    place(columns, wanted.size() * piece);
    place(failed, piece);
  });
  for (std::size_t first = 0; first < count; first += piece) {
    const std::size_t rows = std::min(piece, count - first);
    double* const own = points + first * dimension_;
    is_on_card ? conversions_->run_on_device(own, wanted, columns, rows, {failed, rows})
               : conversions_->run(own, wanted, columns, rows, {failed, rows});
    tasks.run(
        StoreMappedPoints{columns, static_cast<i64>(rows), dimension_, own, stats ? stats + first : nullptr},
        rows, dimension_);
  }
}

std::vector<double> Mapping::converted(Direction direction, std::vector<double> points) const {
  Tasks on_host(*cpu_device());
  convert(direction, on_host, points.data(), points.size() / dimension_);
  return points;
}

}  // namespace warpfrog
