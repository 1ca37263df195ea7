#include "host/inference/starts/approach.hpp"

#include <algorithm>
#include <cmath>

namespace warpfrog {
namespace {

// Resilient propagation (Riedmiller and Braun 1993) uses only the gradient's signs, so it needs no scales.
class Climber {
 public:
  Climber(const double* start, std::size_t dimension)
      : position_(start, start + dimension), gradient_(dimension), strides_(dimension, 0.1) {}

  const std::vector<double>& position() const { return position_; }

  // The climb stops early, because going on to the mode would lead a hierarchical model into its funnel.
  bool is_done() const { return idle_steps_ >= 5; }

  void propose(double* point) const {
    for (std::size_t i = 0; i < position_.size(); ++i) {
      point[i] = position_[i] + strides_[i] * ((gradient_[i] > 0) - (gradient_[i] < 0));
    }
  }

  void consider(const double* point, double log_density, const double* gradient) {
    const std::size_t size = position_.size();
    const bool is_valid = std::isfinite(log_density) &&
                          std::all_of(gradient, gradient + size, [](double g) { return std::isfinite(g); });
    const double gain = is_valid ? log_density - log_density_ : -1;
    idle_steps_ = gain > 10 + 0.5 * static_cast<double>(size) ? 0 : idle_steps_ + 1;
    const double growth = gain > 0 ? 1.5 : 0.8;
    for (std::size_t i = 0; i < size; ++i) {
      const bool overshot = !is_valid || (gradient[i] > 0) != (gradient_[i] > 0);
      if (gradient_[i] != 0) strides_[i] *= overshot ? 0.4 : growth;
    }
    if (gain <= 0) return;
    log_density_ = log_density;
    std::copy_n(point, size, position_.begin());
    std::copy_n(gradient, size, gradient_.begin());
  }

 private:
  std::vector<double> position_;
  std::vector<double> gradient_;
  std::vector<double> strides_;
  double log_density_ = -HUGE_VAL;
  int idle_steps_ = 0;
};

}  // namespace

void approach_posterior(ChainSet& chain_set) {
  constexpr int max_steps = 100;
  const std::size_t dimension = chain_set.dimension();
  const std::size_t size = chain_set.chains / chain_set.superchains;
  std::vector<Climber> climbers;
  climbers.reserve(chain_set.superchains);
  std::vector<Climber*> active;
  std::vector<std::size_t> leaders = first_indexes(chain_set.superchains);
  for (std::size_t& chain : leaders) chain *= size;
  std::vector<double> starts = chain_set.points_of(leaders);
  for (std::size_t k = 0; k < leaders.size(); ++k)
    active.push_back(&climbers.emplace_back(&starts[k * chain_set.width()], dimension));
  std::vector<double> points(active.size() * dimension);
  for (int step = 0; step < max_steps && !active.empty(); ++step) {
    std::vector<std::size_t> owners;
    for (Climber* climber : active) {
      climber->propose(&points[owners.size() * dimension]);
      owners.push_back((climber - climbers.data()) * size);
    }
    const Densities densities = chain_set.evaluate(points.data(), owners);
    for (std::size_t k = 0; k < active.size(); ++k) {
      active[k]->consider(&points[k * dimension], densities.log_densities[k],
                          &densities.gradients[k * dimension]);
    }
    std::erase_if(active, [](const Climber* climber) { return climber->is_done(); });
  }
  for (std::size_t k = 0; k < climbers.size(); ++k)
    std::ranges::copy(climbers[k].position(), &starts[k * chain_set.width()]);
  chain_set.place_superchains(starts);
}

}  // namespace warpfrog
