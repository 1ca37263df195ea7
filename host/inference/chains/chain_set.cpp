#include "host/inference/chains/chain_set.hpp"

#include <algorithm>
#include <numeric>

#include "host/inference/chains/walkers.hpp"
#include "host/inference/latents/coordinates.hpp"
#include "host/support/stop.hpp"
#include "kernels/tasks/all.hpp"

namespace warpfrog {
namespace {

DrawLayout point_layout(const ChainShape& shape, std::size_t dimension) {
  return {shape.chains, dimension, shape.integer_count};
}

DrawLayout window_layout(const ChainShape& shape, std::size_t dimension) {
  return {shape.chains, dimension, 0, shape.uses_gradient, true};
}

DrawLayout kept_layout(const ChainShape& shape, std::size_t dimension) {
  return {shape.chains, dimension, shape.integer_count, false, true};
}

// Counts the points and ends, their snapshot, a spare, the halves of walkers, and the points of incidents.
std::size_t point_bytes(const ChainShape& shape, std::size_t dimension) {
  return (6 + incident_slots) * point_layout(shape, dimension).bytes_per_draw();
}

}  // namespace

ChainSet::ChainSet(Backend& backend, const ChainShape& shape, std::uint32_t seed, Metric metric)
    : ChainShape(shape),
      backend(backend),
      seed(seed),
      metric(std::move(metric)),
      constants(chains * constant_count),
      tasks_(backend.memory()),
      window(tasks_, window_layout(shape, dimension())),
      kept(tasks_, kept_layout(shape, dimension()), walkers,
           backend.room() - std::min(backend.room(), point_bytes(shape, dimension()))),
      incidents(backend.memory()),
      state_(tasks_, point_layout(shape, dimension())),
      spare_(tasks_, point_layout(shape, dimension())),
      metric_numbers_(backend.memory()),
      launch_steps_(backend.memory()),
      launch_constants_(backend.memory()),
      log_marginals_(backend.memory()),
      totals_(backend.memory()),
      lists_(backend.memory()),
      snapshot_{{}, {tasks_, point_layout(shape, dimension())}, {tasks_, window_layout(shape, dimension())}} {
}

// The window and its snapshot are released before there are kept draws.
std::size_t ChainSet::least_bytes(const ChainShape& shape, std::size_t dimension) {
  const std::size_t windows =
      2 * Window::usual_capacity(shape.chains, dimension) * window_layout(shape, dimension).bytes_per_draw();
  const std::size_t turns = shape.walkers > 0 ? 2 * draws_per_turn(1) : 1;
  return point_bytes(shape, dimension) +
         std::max(windows, turns * kept_layout(shape, dimension).bytes_per_draw());
}

bool ChainSet::is_mapped() const { return coordinates != nullptr && coordinates->mapping() != nullptr; }

std::vector<std::string> ChainSet::mapped_parameters() const {
  return is_mapped() ? coordinates->mapped_parameters() : std::vector<std::string>();
}

std::vector<double> ChainSet::to_model(std::vector<double> points) const {
  if (!is_mapped()) return points;
  return coordinates->mapping()->converted(Mapping::Direction::to_model, std::move(points));
}

std::vector<double> ChainSet::from_model(std::vector<double> points) const {
  if (!is_mapped()) return points;
  return coordinates->mapping()->converted(Mapping::Direction::from_model, std::move(points));
}

void ChainSet::change_coordinates(std::unique_ptr<Mapping> mapping) {
  if (is_mapped())
    coordinates->mapping()->convert(Mapping::Direction::to_model, tasks_, present().positions, chains);
  coordinates->use(std::move(mapping));
  if (is_mapped())
    coordinates->mapping()->convert(Mapping::Direction::from_model, tasks_, present().positions, chains);
  has_ends_ = false;
  window.keep_last(0);
}

const int* ChainSet::list(int side, std::span<const std::size_t> some) {
  lists_.at_least(2 * chains);
  lists_.upload(std::vector<int>(some.begin(), some.end()), side * chains);
  return lists_.data() + side * chains;
}

ConstantRows ChainSet::upload_constants(std::span<const double> rows) {
  return {static_cast<int>(constant_count), launch_constants_.assign(rows)};
}

std::vector<double> ChainSet::points_of(std::span<const std::size_t> some) {
  std::vector<double> points;
  const int reals = static_cast<int>(dimension()), integers = static_cast<int>(integer_count);
  // `some` may repeat chains and so outgrow a device list, which holds only `chains` entries.
  for (std::size_t first = 0; first < some.size(); first += chains) {
    const std::size_t count = std::min(chains, some.size() - first);
    const int* chosen = list(0, some.subspan(first, count));
    const std::vector<double> part = tasks_.results(count * width(), [&](double* results) {
      const i64 rows = static_cast<i64>(count), stride = static_cast<i64>(width());
      tasks_.run(CopyRows<double>{{present().positions, reals, 0, chosen}, {results, stride}, rows, reals},
                 reals > 0 ? count : 0, reals);
      tasks_.run(
          CopyIntegersAsReals{
              {present().integers, integers, 0, chosen}, {results + reals, stride}, rows, integers},
          integers > 0 ? count : 0, integers);
    });
    points.insert(points.end(), part.begin(), part.end());
  }
  for (std::size_t k = 0; constant_count > 0 && k < some.size(); ++k)
    std::ranges::copy(constants_of(some[k]), &points[(k + 1) * width() - constant_count]);
  return points;
}

void ChainSet::place_rows(std::span<const double> points, std::span<const std::size_t> rows,
                          std::span<const std::size_t> some) {
  HostDraws split;
  for (std::size_t first = 0; first < points.size(); first += width()) {
    const auto point = points.subspan(first, width() - constant_count);
    split.positions.insert(split.positions.end(), point.begin(), point.begin() + std::ptrdiff_t(dimension()));
    split.integers.insert(split.integers.end(), point.begin() + std::ptrdiff_t(dimension()), point.end());
  }
  for (std::size_t k = 0; constant_count > 0 && k < some.size(); ++k)
    std::ranges::copy(points.first((rows[k] + 1) * width()).last(constant_count),
                      constants_of(some[k]).begin());
  state_.reserve(2);
  spare_.reserve(1);
  spare_.upload(split);
  copy_draws(tasks_, spare_.rows().of_chains(list(0, rows)), present().of_chains(list(1, some)), some.size(),
             1);
  has_ends_ = false;
}

void ChainSet::place(std::span<const std::size_t> some, std::span<const double> points) {
  place_rows(points, first_indexes(some.size()), some);
}

void ChainSet::place_superchains(std::span<const double> points) {
  if (width() == 0) return;
  const std::size_t count = std::min(points.size() / width(), superchains);
  std::vector<std::size_t> rows(chains);
  for (std::size_t chain = 0; chain < chains; ++chain) rows[chain] = chain / (chains / superchains) % count;
  place_rows(points.first(count * width()), rows, first_indexes(chains));
}

void ChainSet::copy_windows(std::span<const std::size_t> from, std::span<const std::size_t> to) {
  if (to.empty()) return;
  copy_draws(tasks_, window.rows().of_chains(list(0, from)), window.rows().of_chains(list(1, to)), to.size(),
             window.draws());
}

void ChainSet::copy_chains(std::span<const std::size_t> from, std::span<const std::size_t> to) {
  if (to.empty()) return;
  copy_windows(from, to);
  copy_draws(tasks_, present().of_chains(list(0, from)), present().of_chains(list(1, to)), to.size(), 1);
  for (std::size_t k = 0; k < to.size(); ++k) step_sizes[to[k]] = step_sizes[from[k]];
  has_ends_ = false;
}

Densities ChainSet::evaluate(const double* points, std::span<const std::size_t> owners) {
  throw_if_stopped();
  gradients += owners.size();
  if (width() == dimension()) return backend.evaluate(points, owners.size());
  std::vector<double> rows = points_of(owners);
  for (std::size_t k = 0; k < owners.size(); ++k)
    std::copy_n(points + k * dimension(), dimension(), &rows[k * width()]);
  Densities densities = backend.evaluate(rows.data(), owners.size());
  rows.clear();
  for (const double* row = densities.gradients.data(); rows.size() < owners.size() * dimension();
       row += width())
    rows.insert(rows.end(), row, row + dimension());
  return {std::move(densities.log_densities), std::move(rows)};
}

std::vector<ChainMeasure> ChainSet::measure_chains(std::size_t last_draws) {
  if (!uses_gradient) gradients += (2 * dimension() + 1) * chains;
  return window.measure_chains(last_draws, backend, present(), upload_constants(constants));
}

void ChainSet::take_snapshot() {
  snapshot_.on_host.reset();
  const std::size_t draws = state_.capacity() == 0 ? 0 : 1 + has_ends_;
  snapshot_.present.reserve(state_.capacity());
  copy_draws(tasks_, present(), snapshot_.present.rows(), chains, draws);
  snapshot_.window.assign(window);
  snapshot_.has_ends = has_ends_;
  update_snapshot();
}

void ChainSet::update_snapshot() {
  snapshot_.on_host = {.metric = metric,
                       .step_sizes = step_sizes,
                       .transitions = transitions,
                       .gradients = gradients,
                       .incidents = incidents.save()};
}

ChainsState ChainSet::download_snapshot() const {
  if (!snapshot_.on_host) throw std::runtime_error("the device failed while the chains were being saved");
  ChainsState state = *snapshot_.on_host;
  if (snapshot_.present.capacity() == 0) return state;
  HostDraws points = snapshot_.present.download(1);
  state.positions = std::move(points.positions);
  state.integers = std::move(points.integers);
  if (snapshot_.has_ends) state.ends = snapshot_.present.download(1, 1).positions;
  state.window = snapshot_.window.download();
  return state;
}

void ChainSet::restore(const ChainsState& state) {
  metric = state.metric;
  step_sizes = state.step_sizes;
  transitions = state.transitions;
  gradients = state.gradients;
  incidents.restore(state.incidents);
  state_.reserve(2);
  state_.upload({.positions = state.positions, .integers = state.integers});
  state_.upload({.positions = state.ends}, 1);
  has_ends_ = !state.ends.empty();
  window.upload(state.window);
}

std::size_t count_superchains(std::size_t chains) {
  // 32 starts are enough to find a second mode, if a fair share of the space drains into it.
  std::size_t count = std::min<std::size_t>(chains, 32);
  while (chains % count != 0) ++count;
  return count;
}

std::vector<std::size_t> first_indexes(std::size_t count) {
  std::vector<std::size_t> indexes(count);
  std::iota(indexes.begin(), indexes.end(), 0);
  return indexes;
}

}  // namespace warpfrog
