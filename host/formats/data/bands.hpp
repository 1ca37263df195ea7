// Levels that name a band of numbers, such as "18-29", "65+", "<5" and R's "(0,10]", or a rank such as "2nd".
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpfrog {

// False for a number in disguise, such as "1,200" or "12 kg", and for a date.
bool is_band(std::string_view text);

// From the lowest band to the highest. Levels that hold no number keep their order, after the others.
void sort_bands(std::vector<std::string>& levels);

}  // namespace warpfrog
