#include "host/support/number_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace warpfrog {

std::string fixed(double value, int decimals) {
  if (std::isnan(value)) return "-";
  const std::string text = fmt::format("{:.{}f}", value, decimals);
  // What rounds to zero has no sign.
  return text.starts_with('-') && text.find_first_not_of("-0.") == std::string::npos ? text.substr(1) : text;
}

std::string at_scale(double value, double scale, int digits) {
  if (!std::isfinite(value)) return fixed(value, 0);
  if (!(scale > 0) || std::isinf(scale)) return fmt::format("{:.6g}", value);
  const int decimals = digits - 1 - static_cast<int>(std::floor(std::log10(scale)));
  const int magnitude = static_cast<int>(std::floor(std::log10(std::max(std::abs(value), scale))));
  if (magnitude + decimals > 14) return fmt::format("{:.6g}", value);  // constant up to rounding
  if (magnitude < -4 || decimals < -4) return fmt::format("{:.{}e}", value, magnitude + decimals);
  return fixed(value, std::max(decimals, 0));
}

}  // namespace warpfrog
