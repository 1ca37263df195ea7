// Numbers for people.
#pragma once

#include <string>

namespace warpfrog {

// NaN is a dash.
std::string fixed(double value, int decimals);

// To the place of the last of `digits` significant digits of `scale`: further digits would be noise.
std::string at_scale(double value, double scale, int digits);

}  // namespace warpfrog
