#include "host/inference/modes/climb.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

namespace warpfrog::modes {
namespace {

// The weak Wolfe conditions, with the usual constants for a quasi-Newton method.
constexpr double sufficient_rise = 1e-4, sufficient_flattening = 0.9;

// Each trial shortens the step to between a tenth and a half, so these cover at least six powers of ten.
constexpr int most_trials = 20;

// One small rise may be chance, as on the floor of a narrow valley.
constexpr int idle_steps_to_converge = 3;

// One climb, as a state machine that stops whenever it needs the density.
class Climber {
 public:
  Climber(Location start, const ClimbOptions& options)
      : options_(&options),
        position_(std::move(start.point)),
        variances_(std::move(start.scales)),
        trial_(position_) {
    for (double& scale : variances_) scale *= scale;
  }

  const Point& trial() const { return trial_; }
  bool is_done() const { return end_.has_value(); }

  // Continues the climb, given the density at `trial()`.
  void resume(double log_density, std::span<const double> gradient) {
    if (gradient_.empty()) return begin(log_density, gradient);
    const double rise = log_density - log_density_;
    if (!(rise >= sufficient_rise * length_ * slope_)) return shorten(rise);
    if (dot(gradient, direction_) > sufficient_flattening * slope_ && may_lengthen_ &&
        ++trials_ < most_trials)
      return try_length(4 * length_);
    accept(log_density, gradient);
  }

  Climb result() && {
    for (double& variance : variances_) variance = std::sqrt(variance);
    return {
        {std::move(position_), std::move(variances_)}, log_density_, end_.value_or(Climb::End::unfinished)};
  }

 private:
  struct Pair {
    Point step;
    Point fall;  // how much the gradient fell over that step
    double curvature;
    double weight = 0;  // carried from the first loop of the recursion to the second
  };

  void begin(double log_density, std::span<const double> gradient) {
    log_density_ = log_density;
    gradient_.assign(gradient.begin(), gradient.end());
    if (!std::isfinite(log_density)) {
      end_ = Climb::End::invalid;
      return;
    }
    choose_direction();
  }

  void accept(double log_density, std::span<const double> gradient) {
    const double rise = log_density - std::exchange(log_density_, log_density);
    idle_steps_ = rise < options_->tolerance ? idle_steps_ + 1 : 0;
    spare_.step = trial_;
    add_multiple(spare_.step, -1, position_);
    spare_.fall = gradient_;
    add_multiple(spare_.fall, -1, gradient);
    spare_.curvature = dot(spare_.step, spare_.fall);
    if (spare_.curvature > 0 && std::isnormal(spare_.curvature)) remember_spare();
    position_ = trial_;
    gradient_.assign(gradient.begin(), gradient.end());
    choose_direction();
  }

  // Adds `spare_` to the pairs, and reuses the oldest pair's memory as the next spare.
  void remember_spare() {
    learn_variances(spare_);
    if (pairs_.size() < options_->memory) return pairs_.push_back(spare_);
    std::swap(spare_, pairs_.front());
    std::rotate(pairs_.begin(), pairs_.begin() + 1, pairs_.end());
  }

  // The diagonal update of Gilbert and Lemaréchal (1989), which copes with parameters of very different
  // sizes.
  void learn_variances(const Pair& pair) {
    double falls = 0, steps = 0;
    for (std::size_t i = 0; i < variances_.size(); ++i) {
      if (variances_[i] == 0) continue;
      falls += pair.fall[i] * pair.fall[i] * variances_[i];
      steps += pair.step[i] * pair.step[i] / variances_[i];
    }
    const double per_step = 1 / steps;
    for (std::size_t i = 0; i < variances_.size(); ++i) {
      const double variance = variances_[i];
      const double others = variance - pair.step[i] * pair.step[i] * per_step;
      const double next = pair.curvature * variance * variance /
                          (falls * others + pair.fall[i] * pair.fall[i] * variance * variance);
      if (next > 0 && std::isnormal(next)) variances_[i] = next;
    }
  }

  // The two-loop recursion.
  void choose_direction() {
    direction_ = gradient_;
    for (auto pair = pairs_.rbegin(); pair != pairs_.rend(); ++pair) {
      pair->weight = dot(pair->step, direction_) / pair->curvature;
      add_multiple(direction_, -pair->weight, pair->fall);
    }
    for (std::size_t i = 0; i < direction_.size(); ++i) direction_[i] *= variances_[i];
    for (const Pair& pair : pairs_)
      add_multiple(direction_, pair.weight - dot(pair.fall, direction_) / pair.curvature, pair.step);
    slope_ = dot(gradient_, direction_);
    if (slope_ == 0 || (idle_steps_ >= idle_steps_to_converge && std::abs(slope_) < options_->tolerance)) {
      end_ = Climb::End::converged;
      return;
    }
    if (!(slope_ > 0 && std::isfinite(slope_))) return start_afresh();
    trials_ = 0;
    may_lengthen_ = true;
    double longest = 1;
    for (std::size_t i = 0; pairs_.empty() && i < direction_.size(); ++i)
      longest = std::max(longest, std::abs(gradient_[i]) * std::sqrt(variances_[i]));
    try_length(1 / longest);
  }

  // Shortens the step to the top of the parabola that has `slope_` at the position and `rise` at the trial.
  void shorten(double rise) {
    const double promise = length_ * slope_;
    if (++trials_ >= most_trials || promise < 1e-6 * options_->tolerance) return start_afresh();
    may_lengthen_ = false;
    try_length(length_ * std::clamp(promise / (2 * (promise - rise)), 0.1, 0.5));
  }

  void start_afresh() {
    if (pairs_.empty()) {
      end_ = std::abs(slope_) < options_->tolerance ? Climb::End::converged : Climb::End::stalled;
      return;
    }
    pairs_.clear();
    choose_direction();
  }

  void try_length(double length) {
    length_ = length;
    trial_ = position_;
    add_multiple(trial_, length, direction_);
  }

  const ClimbOptions* options_;
  Point position_;
  std::vector<double> variances_;  // the diagonal from which the model of the inverse Hessian starts
  Point trial_;
  Point gradient_;
  Point direction_;
  std::vector<Pair> pairs_;  // the oldest first
  Pair spare_{};
  double log_density_ = -HUGE_VAL;
  double slope_ = 0;  // of the log density along the direction
  double length_ = 0;
  int trials_ = 0;
  int idle_steps_ = 0;
  bool may_lengthen_ = true;
  std::optional<Climb::End> end_;
};

}  // namespace

std::vector<Climb> climb(Objective& objective, std::vector<Location> starts, const ClimbOptions& options) {
  std::vector<Climber> climbers;
  climbers.reserve(starts.size());
  std::vector<Climber*> active;
  for (Location& start : starts) active.push_back(&climbers.emplace_back(std::move(start), options));
  std::vector<double> points;
  for (int round = 0; round < options.most_evaluations && !active.empty(); ++round) {
    points.clear();
    for (const Climber* climber : active)
      points.insert(points.end(), climber->trial().begin(), climber->trial().end());
    const Densities densities = objective(points);
    for (std::size_t k = 0; k < active.size(); ++k)
      active[k]->resume(densities.log_densities[k], row_of(densities.gradients, k, objective.dimension()));
    std::erase_if(active, [](const Climber* climber) { return climber->is_done(); });
  }
  std::vector<Climb> climbs;
  for (Climber& climber : climbers) climbs.push_back(std::move(climber).result());
  return climbs;
}

}  // namespace warpfrog::modes
