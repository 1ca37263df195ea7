#include "diagnostics/findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

namespace warpfrog::diagnostics {

std::string list_worst(std::vector<Finding> findings) {
  std::ranges::stable_sort(findings, std::greater(), &Finding::severity);
  const std::size_t shown = std::min<std::size_t>(findings.size(), 3);
  std::string text;
  for (std::size_t i = 0; i < shown; ++i) {
    if (i > 0) text += i + 1 == findings.size() ? " and " : ", ";
    text += findings[i].name;
    if (!findings[i].detail.empty()) text += fmt::format(" ({})", findings[i].detail);
  }
  if (findings.size() > shown) text += fmt::format(" and {} more", findings.size() - shown);
  return text;
}

void Findings::fail(std::string warning, double growth) {
  warn(std::move(warning));
  verdict_.converged = false;
  growth_ = std::max(growth_, growth);
}

Verdict Findings::conclude(std::size_t draws) && {
  if (growth_ > 0 && growth_ != never) {
    const double needed = static_cast<double>(draws) * std::max(growth_, 1.1);
    verdict_.draws_needed = 2 * static_cast<std::size_t>(std::ceil(needed / 2));
  }
  return std::move(verdict_);
}

}  // namespace warpfrog::diagnostics
