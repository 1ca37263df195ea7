// The results of `diagnose`, for people and for programs.
#pragma once

#include <string>

#include "host/analysis/diagnose.hpp"

namespace warpfrog::cli {

std::string diagnosis_tables(const Diagnosis& diagnosis);
std::string diagnosis_json(const Diagnosis& diagnosis);

}  // namespace warpfrog::cli
