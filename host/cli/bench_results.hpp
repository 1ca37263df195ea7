// The results of `bench`, for people and for programs.
#pragma once

#include <string>
#include <vector>

#include "host/analysis/throughput.hpp"

namespace warpfrog::cli {

std::string bench_tables(const std::vector<ThroughputCurve>& curves);
std::string bench_json(const std::vector<ThroughputCurve>& curves);

}  // namespace warpfrog::cli
