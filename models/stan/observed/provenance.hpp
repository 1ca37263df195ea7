// Gives every number of a model's data an origin: an index that identifies it wherever it is copied.
#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "models/graph/tape.hpp"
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
    int size;
  };

  explicit Provenance(NewData new_data = {}) : new_data_(std::move(new_data)) {}

  const std::vector<Source>& sources() const { return sources_; }
  int source_index(int origin) const;
  const Source& source_of(int origin) const { return sources_[source_index(origin)]; }
  // Returns the joint observation of these numbers. The values of a missing variable are NaN.
  Observation observation(std::span<const int> origins) const;

  // The arithmetic of transformed data.
  const Tape& tape() const { return tape_; }
  // What a number of transformed data was before it got an origin of its own: an entry of the tape, or a
  // copy of other data.
  std::optional<Real> derivation(int origin) const;
  // Whether the number fills a gap among copied numbers with a summary of many, as an imputed mean does.
  bool is_filler(int origin) const { return fillers_.contains(origin); }

  std::optional<Value> stand_in(const std::string& name, Kind kind, const std::vector<int>& dims) override;
  void settle(const std::string& name, Value& value) override;

 private:
  friend struct TaggedModel;

  std::string element_name(int origin) const;

  NewData new_data_;
  std::vector<std::string> missing_;
  std::vector<Source> sources_;
  std::vector<double> values_;
  Tape tape_;
  std::unordered_map<int, Real> derivations_;
  std::unordered_set<int> fillers_;
};

// Finds the data that the entries of a tape were computed from.
class Roots {
 public:
  static constexpr int none = -1, several = -2;

  struct Root {
    // The index of the variable. Scalars count only where no container is read, so that `y / N` has one.
    int source = none;
    // How many numbers were read, counting repeats.
    double reads = 0;
  };

  Roots(const Provenance& provenance, const Tape& tape) : provenance_(provenance), tape_(tape) {}

  Root of(Real x);

 private:
  bool is_scalar(int source) const { return source >= 0 && provenance_.sources()[source].dims.empty(); }

  const Provenance& provenance_;
  const Tape& tape_;
  std::vector<Root> entries_;
};

// A model whose data has origins.
struct TaggedModel {
  TaggedModel(Program program, const Data& data, std::uint32_t seed, NewData new_data = {});
  // Tags a C++ model, given the data that it observes and stores.
  TaggedModel(Model function, const Data& data);

  Provenance provenance;
  Model model;

 private:
  static Model bind(Program program, const Data& data, std::uint32_t seed, Provenance& provenance);
};

// The line of the expanded program that holds `place`.
SourceLine line_at(const Program& program, Place place);

// The variables of the data block that stand on the left of a distribution, as far as its text shows.
std::vector<std::string> outcome_variables(const Program& program);

}  // namespace warpfrog::stan
