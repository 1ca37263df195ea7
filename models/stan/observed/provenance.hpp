// Gives every number of a model's data an origin, by which it is known again wherever it is copied.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "models/stan/model.hpp"
#include "models/stan/observations.hpp"
#include "models/stan/run/listener.hpp"

namespace warpfrog::stan {

// What `mean`, `sd` and the like gave in transformed data. A predictor that was centred or scaled by them
// must be treated the same way in new data.
struct ColumnSummary {
  double value;
  int length;
};
// By the place of the call, in the order of its runs.
using ColumnSummaries = std::map<Place, std::vector<ColumnSummary>>;

struct NewData {
  // Variables that the data may lack, since they are to be drawn.
  std::vector<std::string> optional = {};
  // These calls give what they gave for the fitted data.
  ColumnSummaries fitted = {};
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

  const ColumnSummaries& summaries() const { return summaries_; }
  // The calls whose fitted result took the place of another.
  const std::vector<Place>& kept_summaries() const { return kept_; }

  std::optional<Value> stand_in(const std::string& name, Kind kind, const std::vector<int>& dims) override;
  void settle(const std::string& name, Value& value) override;
  Value called(const Expression& call, std::span<const Value> arguments, Value result) override;

 private:
  std::string element_name(int origin) const;

  NewData new_data_;
  std::vector<std::string> missing_;
  std::vector<Source> sources_;
  std::vector<double> values_;
  ColumnSummaries summaries_;
  std::vector<Place> kept_;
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
