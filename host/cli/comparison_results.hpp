// The results of `loo` and `compare`, for people and for programs.
#pragma once

#include <string>

#include "host/analysis/compare.hpp"

namespace warpfrog::cli {

std::string loo_table(const LooResult& result, bool all_rows);
std::string loo_json(const LooResult& result);

std::string comparison_table(const Comparison& comparison, const CompareJob& job);
std::string comparison_json(const Comparison& comparison, const CompareJob& job);

}  // namespace warpfrog::cli
