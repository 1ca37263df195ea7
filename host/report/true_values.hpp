// The values that simulated data came from.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "host/formats/data/data_sources.hpp"
#include "host/report/posterior.hpp"

namespace warpfrog::report {

class TrueValues {
 public:
  // Each source is a JSON or R dump file, or NAME=VALUE for a variable or an element. `values` count as a
  // file.
  TrueValues(const std::vector<std::string>& sources, Data values);

  // Sets the elements' true values. It skips a variable of another shape, which may be meant for another fit.
  void mark(Posterior& posterior);

  // Throws UserError for a value that suited no fit. A file may hold other things too, such as the data.
  void require_used(const Notify& notify) const;

 private:
  Data values_;
  std::set<std::string> typed_;  // the names given on the command line
  std::set<std::string> used_;
  std::map<std::string, std::string> faults_;
};

}  // namespace warpfrog::report
