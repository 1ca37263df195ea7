#include "tests/diagnostics/definitions.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "kernels/math/normal.hpp"

namespace warpfrog {
namespace {

using Numbers = std::vector<double>;

double count(const Numbers& x) { return static_cast<double>(x.size()); }

double mean(const Numbers& x) {
  return static_cast<double>(std::accumulate(x.begin(), x.end(), 0.0L) / x.size());
}

double autocovariance(const Numbers& x, std::size_t lag) {
  const double centre = mean(x);
  const double* const y = x.data();
  double total = 0;
  for (std::size_t i = lag, n = x.size(); i < n; ++i) total += (y[i] - centre) * (y[i - lag] - centre);
  return total / count(x);
}

double variance(const Numbers& x) { return autocovariance(x, 0) * count(x) / (count(x) - 1); }

Numbers each(const Chains& chains, const std::function<double(const Numbers&)>& f) {
  Numbers result;
  for (const Numbers& chain : chains) result.push_back(f(chain));
  return result;
}

Chains map(Chains chains, const std::function<double(double)>& f) {
  for (Numbers& chain : chains) std::transform(chain.begin(), chain.end(), chain.begin(), f);
  return chains;
}

Numbers sorted(const Chains& chains) {
  Numbers all;
  for (const Numbers& chain : chains) all.insert(all.end(), chain.begin(), chain.end());
  std::sort(all.begin(), all.end());
  return all;
}

double quantile(const Numbers& sorted, double probability) {
  const double rank = 1 + (count(sorted) - 1) * probability;
  const double low = sorted[static_cast<std::size_t>(std::floor(rank)) - 1];
  const double high = sorted[static_cast<std::size_t>(std::ceil(rank)) - 1];
  const double weight = rank - std::floor(rank);
  return low == high ? low : (1 - weight) * low + weight * high;
}

Chains split(const Chains& chains) {
  Chains halves;
  for (const Numbers& chain : chains) {
    const auto length = std::ssize(chain) / 2;
    halves.emplace_back(chain.begin(), chain.begin() + length);
    halves.emplace_back(chain.end() - length, chain.end());
  }
  return halves;
}

Chains rank_normalize(const Chains& chains) {
  const Numbers all = sorted(chains);
  return map(chains, [&](double x) {
    const auto ties = std::equal_range(all.begin(), all.end(), x);
    const double rank = static_cast<double>((ties.first - all.begin()) + (ties.second - all.begin()) + 1) / 2;
    return math::normal_quantile((rank - 0.375) / (count(all) + 0.25));
  });
}

double rhat(const Chains& chains) {
  const double n = count(chains[0]);
  return std::sqrt(variance(each(chains, mean)) / mean(each(chains, variance)) + (n - 1) / n);
}

double ess(const Chains& chains) {
  const std::size_t n = chains[0].size();
  const double within = mean(each(chains, variance));
  const double pooled = within * (count(chains[0]) - 1) / count(chains[0]) + variance(each(chains, mean));
  if (n < 3 || pooled == 0) return undefined;
  const auto rho = [&](std::size_t lag) {
    return lag == 0
               ? 1
               : 1 - (within - mean(each(chains, [&](const Numbers& x) { return autocovariance(x, lag); }))) /
                         pooled;
  };
  Numbers pairs;
  std::size_t lag = 0;
  double pair = rho(0) + rho(1);
  for (; lag + 5 < n && pair > 0; lag += 2, pair = rho(lag) + rho(lag + 1)) {
    pairs.push_back(pairs.empty() ? pair : std::min(pair, pairs.back()));
  }
  const double last = pair >= 0 || rho(lag) > 0 ? rho(lag) : 0;
  const double time = pairs.empty() ? 2 : 2 * std::accumulate(pairs.begin(), pairs.end(), 0.0) - 1 + last;
  const auto size = static_cast<double>(n * chains.size());
  return std::min(size / std::max(time, 0.0), size * std::log10(size));
}

double nested_rhat(const Chains& chains, std::size_t superchains) {
  const auto members = static_cast<std::ptrdiff_t>(chains.size() / superchains);
  Numbers means;
  Numbers variances;
  for (auto first = chains.begin(); first != chains.end(); first += members) {
    const Chains group(first, first + members);
    means.push_back(mean(each(group, mean)));
    variances.push_back((members > 1 ? variance(each(group, mean)) : 0) +
                        (group[0].size() > 1 ? mean(each(group, variance)) : 0));
  }
  return std::sqrt(1 + variance(means) / mean(variances));
}

double unless_undefined(double a, double b, double result) { return std::isnan(a + b) ? undefined : result; }

}  // namespace

Summary summary_by_definition(const Chains& chains, const SummaryOptions& options) {
  const Numbers all = sorted(chains);
  Summary s{.mean = mean(all),
            .sd = std::sqrt(variance(all)),
            .q5 = quantile(all, 0.05),
            .q50 = quantile(all, 0.5),
            .q95 = quantile(all, 0.95)};
  const auto steps = static_cast<std::size_t>(options.hdi_mass * count(all));
  for (std::size_t i = 0; i + steps < all.size(); ++i) {
    if (i > 0 && all[i + steps] - all[i] >= s.hdi_high - s.hdi_low) continue;
    s.hdi_low = all[i];
    s.hdi_high = all[i + steps];
  }
  if (options.superchains > 1) s.rhat_nested = nested_rhat(chains, options.superchains);
  if (chains[0].size() < 4) return s;

  const Chains halves = split(chains);
  const double bulk = rhat(rank_normalize(halves));
  const double folded = rhat(rank_normalize(map(halves, [&](double x) { return std::abs(x - s.q50); })));
  s.rhat = unless_undefined(bulk, folded, std::max(bulk, folded));
  s.ess_bulk = ess(rank_normalize(halves));
  const double lower = ess(map(halves, [&](double x) { return x <= s.q5; }));
  const double upper = ess(map(halves, [&](double x) { return x <= s.q95; }));
  s.ess_tail = unless_undefined(lower, upper, std::min(lower, upper));
  s.mcse_mean = s.sd / std::sqrt(ess(halves));
  const Chains squares = map(chains, [&](double x) { return (x - s.mean) * (x - s.mean); });
  s.mcse_sd = std::sqrt(autocovariance(sorted(squares), 0) / ess(split(squares)) / mean(sorted(squares)) / 4);
  return s;
}

}  // namespace warpfrog
