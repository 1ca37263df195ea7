// A program's data. The first byte picks the program, and each further part is a file or an option.
#include <algorithm>

#include "host/formats/data/data_sources.hpp"
#include "models/library/value.hpp"
#include "tests/fuzz/targets.hpp"

namespace warpfrog::fuzz {
namespace {

const Program& program_for(unsigned char choice) {
  static const Program programs[] = {
      Program::from_text(R"(data { int<lower=0> N; int<lower=1> J; array[N] int<lower=1, upper=J> farm;
                                   vector[N] rain; vector[N] yield; }
                            parameters { vector[J] z; })"),
      Program::from_text(R"(data { int N; int K; matrix[N, K] X; array[N] int<upper=1> y; real s; }
                            parameters { vector[K] b; })"),
      Program::from_text(R"(data { int N; array[N] tuple(real, array[2] int) t; array[N, 2] simplex[2] p;
                                   cov_matrix[N] S; }
                            parameters { real<lower=0> a; simplex[2] w; corr_matrix[2] R; })"),
      Program::from_text(R"(data { int N; int T; array[N] int<upper=T> home; array[N] int<upper=T> away; }
                            parameters { array[T] real skill; })")};
  return programs[choice % std::size(programs)];
}

void require_whole(const Data& data) {
  for (const auto& [name, variable] : data) {
    require(!variable.fault.empty() || std::ssize(variable.values) == element_count(variable.dims),
            "values fill their sizes");
  }
}

}  // namespace

void run_data(std::string_view input) {
  if (input.empty()) return;
  const Program& program = program_for(input[0]);
  DataSources sources;
  Data start;
  for (const std::string_view part : parts_of(input)) {
    const std::string kind(part.substr(0, part.find_first_of(" \n")));
    const std::string text(part.substr(std::min(kind.size() + 1, part.size())));
    if (kind == "json" || kind == "r" || kind == "csv") {
      sources.files.push_back(file_with(std::to_string(sources.files.size()) + '.' + kind, text));
    } else if (kind == "set" || kind == "columns") {
      // A word on a command line holds no NUL.
      (kind == "set" ? sources.values : sources.columns).push_back(text.substr(0, text.find('\0')));
    } else if (kind == "init") {
      start = read_values(file_with("init.json", text), program, /*allows_list=*/true);
      require_whole(start);
    }
  }
  const LabelledData data = load_data(sources, program, [](const std::string&) {});
  require_whole(data.values);
  const Model model(program, data.values, 1);
  if (model.dimension() > 1000) return;
  std::vector<double> point(model.dimension());
  model.unconstrain(start, point);
}

}  // namespace warpfrog::fuzz
