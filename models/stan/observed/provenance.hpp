// Gives every number of a model's data an origin, by which it is known again wherever it is copied.
#pragma once

#include <string>
#include <vector>

#include "models/stan/model.hpp"
#include "models/stan/observations.hpp"
#include "models/stan/run/listener.hpp"

namespace warpfrog::stan {

struct NewData {
  // Variables that the data may lack, since they are to be drawn.
  std::vector<std::string> optional = {};
};

// Origins count through the variables as they are declared, with the last index running fastest.
// A number that transformed data computes starts an origin of its own, and one that it copies does not,
// unless a variable has it twice, as when a table of counts is expanded into rows.
class Provenance final : public DataListener {
 public:
  struct Source {
    std::string name;
    std::vector<int> dims;
    bool is_integer;
    bool is_missing;
    int first_origin;
  };

  explicit Provenance(NewData new_data) : new_data_(std::move(new_data)) {}

  const std::vector<Source>& sources() const { return sources_; }
  const Source& source_of(int origin) const;
  // Of these numbers together. The values of a missing variable are NaN.
  Observation observation(std::span<const int> origins) const;

  std::optional<Value> stand_in(const std::string& name, Kind kind, const std::vector<int>& dims) override;
  void settle(const std::string& name, Value& value) override;

 private:
  std::string element_name(int origin) const;

  NewData new_data_;
  std::vector<std::string> missing_;
  std::vector<Source> sources_;
  std::vector<double> values_;
};

// A model whose data has origins.
struct TaggedModel {
  TaggedModel(Program program, const Data& data, std::uint32_t seed, NewData new_data = {})
      : provenance(std::move(new_data)), model(std::move(program), data, seed, &provenance) {}

  Provenance provenance;
  Model model;
};

// The line of the expanded program that holds `place`.
SourceLine line_at(const Program& program, Place place);

// The variables of the data block that stand on the left of a distribution, as far as its text shows.
std::vector<std::string> outcome_variables(const Program& program);

}  // namespace warpfrog::stan
