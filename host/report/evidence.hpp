// The predictions, prior draws and LOO results that a report shows. They are computed from the fit's program,
// or read from another tool's file. Only some draws of a large fit are used, to bound time and memory.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "host/analysis/checks.hpp"
#include "host/analysis/loo.hpp"
#include "host/report/posterior.hpp"
#include "host/report/report.hpp"

namespace warpfrog::report {

// One observed variable, with its replicates.
struct Outcome {
  std::size_t draws = 0;
  std::vector<double> observed;
  std::vector<double> replicates;  // [element][draw]
  std::vector<double> means;       // [element][draw], given the parameters; empty without a formula
  VariableCheck check;

  std::span<const double> replicates_of(std::size_t element) const {
    return std::span(replicates).subspan(element * draws, draws);
  }
  std::vector<double> replicate(std::size_t draw) const;
};

struct Outcomes {
  std::vector<Outcome> variables;
  std::vector<std::string> remarks;
};

struct PriorSample {
  std::map<std::string, std::vector<double>> draws;  // by an element's name
  std::string remark;
};

// Each method throws UserError with the reason if its result is not available.
class Evidence {
 public:
  virtual ~Evidence() = default;

  // The result includes LOO-PIT where that is possible.
  virtual LooResult cross_validation() = 0;
  virtual Outcomes outcomes() = 0;
  virtual PriorSample prior(const Elements& elements) = 0;

  LabelledData data;
};

// Both arguments must outlive the result. Throws UserError if the fit's program no longer runs.
std::unique_ptr<Evidence> open_evidence(const Posterior& posterior, const ReportJob& job);

inline constexpr double predictive_mass = 0.9;

}  // namespace warpfrog::report
