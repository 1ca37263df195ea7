#include "host/inference/starts/prior_starts.hpp"

#include <cmath>
#include <utility>

#include "models/graph/evaluate.hpp"
#include "models/stan/observed/prior.hpp"

namespace warpfrog {

std::vector<double> PriorStarts::draw(std::size_t index) {
  if (!std::exchange(is_traced_, true)) graph_ = stan::trace_prior_starts(model_);
  const double inputs[] = {static_cast<double>(seed_), static_cast<double>(index)};
  std::vector<double> point = graph_ ? evaluate(*graph_, inputs).outputs : std::vector<double>();
  point.resize(model_.dimension(), std::nan(""));
  return point;
}

}  // namespace warpfrog
