// The results of `prior`, `predict`, `check` and `density --values`, for people and as JSON.
#pragma once

#include "host/analysis/checks.hpp"
#include "host/analysis/prior.hpp"
#include "host/cli/tables.hpp"
#include "host/services/density_parts.hpp"

namespace warpfrog::cli {

std::string prior_tables(const PriorResult& result, const PriorJob& job, const TableOptions& options);
std::string predict_tables(const PredictResult& result, const PredictJob& job, const TableOptions& options);
std::string check_tables(const CheckResult& result, const TableOptions& options);
std::string split_density_table(const SplitDensity& result);

std::string prior_json(const PriorResult& result);
std::string predict_json(const PredictResult& result);
std::string check_json(const CheckResult& result);
std::string split_density_json(const SplitDensity& result);

}  // namespace warpfrog::cli
