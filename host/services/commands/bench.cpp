// `bench`: the speed of a model's gradients against the number of chains.
#include <algorithm>

#include "host/analysis/throughput.hpp"
#include "host/services/commands/commands.hpp"

namespace warpfrog {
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
  json.objects("points", curve.points, [&](const Throughput& point) {
    json.member("chains", point.chains);
    json.member("gradients_per_second", point.gradients);
    json.member("leapfrog_steps_per_second", point.leapfrog_steps);
  });
}

std::string bench_tables(const std::vector<ThroughputCurve>& curves) {
  std::string text;
  for (const ThroughputCurve& curve : curves) text += (text.empty() ? "" : "\n") + table_of(curve);
  return text;
}

}  // namespace

void define_bench(Request& request) {
  auto& job = request.hold<BenchJob>();
  request.summary = "Time a model's gradients against the number of chains";
  request.examples = R"(Examples:
  warpfrog bench regression.stan --data regression.json
  warpfrog bench mixture.stan --data mixture.json --device cpu --chains 256 --seconds 1 --json)";
  request.add(model_options(job.model));
  request.add({{"chains", &job.most_chains, "N", fmt::format("The most chains ({})", job.most_chains)},
               {"seconds", &job.seconds, "X", fmt::format("The time for each figure ({})", job.seconds)},
               {"device", &job.device, "auto|cpu|cuda", "What to time (auto: every usable device)"}});
  request.work = [&](const Listener& listener) {
    const std::vector<ThroughputCurve> curves = measure_throughput(job, listener.note);
    const auto write_json = [&](JsonWriter& json) {
      json.objects("curves", curves, [&](const ThroughputCurve& curve) { write_curve(json, curve); });
    };
    return request.reply(write_json, [&] { return bench_tables(curves); });
  };
}

}  // namespace warpfrog
