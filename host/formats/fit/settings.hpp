// The options that decide a run's draws, as the JSON that fits and checkpoints hold.
#pragma once

#include <string>

#include "host/inference/sample.hpp"

namespace warpfrog {

std::string settings_json(const SampleOptions& given);

// What an earlier release did not write keeps its default. Throws UserError for JSON of another kind.
SampleOptions read_settings(const std::string& json);

// Throws UserError unless it has as many values as its dimensions say.
void require_whole(const DataVariable& variable);

}  // namespace warpfrog
