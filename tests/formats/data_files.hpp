#pragma once

#include "host/formats/data/data_sources.hpp"
#include "tests/formats/scratch.hpp"

namespace warpfrog {

using Texts = std::vector<std::string>;

inline constexpr const char* one_vector = "data { int N; vector[N] y; }";
inline constexpr const char* grouped =
    "data { int N; int J; array[N] int<lower=1, upper=J> g; } parameters { vector[J] a; }";
inline constexpr const char* design = "data { int N; int K; matrix[N, K] x; } parameters { vector[K] b; }";

class DataFiles : public WithFiles {
 protected:
  LabelledData load(const std::string& program, const DataSources& sources) {
    return load_data(sources, Program::from_text(program),
                     [&](const std::string& note) { notes += spelt(note) + '\n'; });
  }

  LabelledData from_csv(const std::string& program, const std::string& csv, const Texts& columns = {},
                        const Texts& values = {}) {
    return load(program, {{file("d.csv", csv)}, values, columns});
  }

  std::string csv_refusal(const std::string& program, const std::string& csv, const Texts& columns = {}) {
    return refusal([&] { from_csv(program, csv, columns); });
  }

  std::string notes;
};

}  // namespace warpfrog
