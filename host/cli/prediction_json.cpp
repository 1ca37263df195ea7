#include "host/cli/json_results.hpp"
#include "host/cli/prediction_results.hpp"
#include "host/support/json_writer.hpp"

namespace warpfrog::cli {
namespace {

template <class WriteMembers>
std::string document(WriteMembers write_members) {
  JsonWriter json;
  json.object([&] { write_members(json); });
  return json.text() + '\n';
}

void write_interval(JsonWriter& json, const Interval& interval) {
  json.statistic("mean", interval.mean);
  json.statistic("sd", interval.sd);
  json.statistic("low", interval.low);
  json.statistic("median", interval.median);
  json.statistic("high", interval.high);
}

void write_predictions(JsonWriter& json, const Predictions& p) {
  if (p.elements.empty()) return;
  write_lines(json, p.lines);
  json.member("interval", p.mass);
  json.object("predictions", [&] {
    for (std::size_t k = 0; k < p.elements.size(); ++k) {
      json.object(p.elements[k].name, [&] {
        json.statistic("observed", p.elements[k].values[0]);
        write_interval(json, p.outcomes[k]);
        json.member("failed", p.outcomes[k].failed);
        if (!p.means.empty()) json.object("expected", [&] { write_interval(json, p.means[k]); });
      });
    }
  });
}

void write_check(JsonWriter& json, const VariableCheck& check) {
  json.object("statistics", [&] {
    for (const StatisticCheck& statistic : check.statistics) {
      json.object(statistic.name, [&] {
        json.statistic("observed", statistic.observed);
        write_interval(json, statistic.replicated);
        json.statistic("p_value", statistic.p_value);
      });
    }
  });
  json.statistic("mse", check.mse);
  json.object("r_squared", [&] { write_interval(json, check.r_squared); });
  json.object("pointwise", [&] {
    json.write("name");
    json.array(check.elements, [&](const Observation& element) { json.write(element.name); });
    json.statistics("prediction", check.predictions);
    json.statistics("p_value", check.p_values);
  });
}

}  // namespace

std::string prior_json(const PriorResult& result) {
  return document([&](JsonWriter& json) {
    const Fit& fit = result.fit;
    json.member("method", fit.has_verdict ? "nuts" : "ancestral");
    json.member("seed", fit.seed);
    json.member("chains", fit.run.chains);
    json.member("draws", fit.run.draws);
    json.member("converged", !fit.has_verdict || fit.run.verdict.converged);
    json.member("warnings", fit.run.verdict.warnings);
    write_summary(json, fit, {});
    write_predictions(json, result.predictions);
  });
}

std::string predict_json(const PredictResult& result) {
  return document([&](JsonWriter& json) {
    json.member("draws", result.draws);
    json.member("weights", result.weights);
    if (result.generated) write_summary(json, *result.generated, {});
    write_predictions(json, result.predictions);
  });
}

std::string check_json(const CheckResult& result) {
  return document([&](JsonWriter& json) {
    json.member("draws", result.draws);
    json.member("held_out", result.is_held_out);
    json.member("interval", result.mass);
    write_lines(json, result.lines);
    json.object("variables", [&] {
      for (const VariableCheck& check : result.variables)
        json.object(check.name, [&] { write_check(json, check); });
    });
    json.object("log_score", [&] {
      json.statistic("total", result.log_score.total);
      json.statistic("se", result.log_score.se);
      json.member("pointwise", result.log_score.pointwise);
    });
  });
}

std::string split_density_json(const SplitDensity& result) {
  return document([&](JsonWriter& json) {
    write_lines(json, result.lines);
    json.write("points");
    json.array(result.points, [&](const DensityParts& at) {
      json.object([&] {
        json.member("log_prior", at.log_prior);
        json.member("log_likelihood", at.log_likelihood);
        json.member("log_posterior", at.log_prior + at.log_likelihood);
        json.member("log_jacobian", at.log_jacobian);
        json.member("log_density", at.log_prior + at.log_likelihood + at.log_jacobian);
        json.member("unconstrained", at.unconstrained);
      });
    });
  });
}

}  // namespace warpfrog::cli
