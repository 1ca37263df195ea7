#include "host/cli/bench_results.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/cli/layout.hpp"
#include "host/support/json_writer.hpp"

namespace warpfrog::cli {
namespace {

std::string rate(double value) { return fmt::format("{:.2e}", value); }

std::string table_of(const ThroughputCurve& curve) {
  const double limit = std::min(curve.limits.arithmetic, curve.limits.memory);
  const auto share = [&](double value) { return fixed(100 * value / limit, 1) + "%"; };
  std::vector<Cells> table = {{"chains", "gradients/s", "of limit", "leapfrog steps/s", "of limit"}};
  for (const Throughput& point : curve.points) {
    table.push_back({std::to_string(point.chains), rate(point.gradients), share(point.gradients),
                     rate(point.leapfrog_steps), share(point.leapfrog_steps)});
  }
  return fmt::format("{} {}: arithmetic allows {} gradients/s, and memory {}\n\n{}", curve.device,
                     curve.regime, rate(curve.limits.arithmetic), rate(curve.limits.memory),
                     lay_out(std::move(table)));
}

void write_curve(JsonWriter& json, const ThroughputCurve& curve) {
  json.member("device", curve.device);
  json.member("regime", curve.regime);
  json.member("arithmetic_limit", curve.limits.arithmetic);
  json.member("memory_limit", curve.limits.memory);
  json.write("points");
  json.array(curve.points, [&](const Throughput& point) {
    json.object([&] {
      json.member("chains", point.chains);
      json.member("gradients_per_second", point.gradients);
      json.member("leapfrog_steps_per_second", point.leapfrog_steps);
    });
  });
}

}  // namespace

std::string bench_tables(const std::vector<ThroughputCurve>& curves) {
  std::string text;
  for (const ThroughputCurve& curve : curves) text += (text.empty() ? "" : "\n") + table_of(curve);
  return text;
}

std::string bench_json(const std::vector<ThroughputCurve>& curves) {
  JsonWriter json;
  json.object([&] {
    json.write("curves");
    json.array(curves, [&](const ThroughputCurve& curve) { json.object([&] { write_curve(json, curve); }); });
  });
  return json.text() + '\n';
}

}  // namespace warpfrog::cli
