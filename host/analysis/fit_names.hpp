#pragma once

#include "host/analysis/compare.hpp"
#include "host/formats/text/text_file.hpp"

namespace warpfrog {

// Names each fit by its label, or after its file if it has none. There may be fewer labels than fits.
inline std::vector<std::string> fit_names(const std::vector<std::filesystem::path>& fits,
                                          std::vector<std::string> labels) {
  labels.resize(fits.size());
  const std::vector<std::string> names = std::ranges::count(labels, "") > 0 ? model_names(fits) : labels;
  for (std::size_t i = 0; i < labels.size(); ++i)
    labels[i] = labels[i].empty() ? names[i] : printable(labels[i]);
  return labels;
}

}  // namespace warpfrog
