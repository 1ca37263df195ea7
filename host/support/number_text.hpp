// Formats numbers for people to read.
#pragma once

#include <string>

namespace warpfrog {

// NaN is written as a dash.
std::string fixed(double value, int decimals);

// Rounds `value` at the last of `digits` significant digits of `scale`, since further digits would be noise.
std::string at_scale(double value, double scale, int digits);

}  // namespace warpfrog
