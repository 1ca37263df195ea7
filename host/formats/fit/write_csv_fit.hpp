// Draws as text, with the fewest digits that give every number back exactly.
#pragma once

#include <filesystem>
#include <string>

#include "host/formats/fit/fit.hpp"

namespace warpfrog {

// One chain, counted from 0, with the columns and comments that the readers of CmdStan's files look for.
void write_cmdstan_csv(const std::filesystem::path& path, const Fit& fit, std::size_t chain,
                       const std::string& model_name);

// One row for each draw. Columns are `chain`, `draw`, the elements, and the sampler's statistics.
void write_tidy_csv(const std::filesystem::path& path, const Fit& fit, bool use_labels);

}  // namespace warpfrog
