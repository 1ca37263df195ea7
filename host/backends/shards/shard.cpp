#include "host/backends/shards/shard.hpp"

#include <atomic>

#include "host/support/stop.hpp"

namespace warpfrog {
namespace {

enum class Task { advance, evaluate };

}  // namespace

// Of the pointers that travel in the launch, it matters only which are null.
Message launch_request(const Launch& launch, bool with_metric) {
  const std::size_t chains = launch.chains, dimension = launch.metric.dimension;
  MessageWriter request;
  request(Task::advance, launch, with_metric);
  if (with_metric) request.array(launch.metric.numbers, launch.metric.size());
  request.array(launch.starts, chains * dimension);
  request.array(launch.step_sizes, chains);
  request.array(launch.integers.present, chains * launch.integers.count);
  request.array(launch.partners.positions, launch.partner_rows() * dimension);
  return request.take();
}

Message density_request(const double* points, std::size_t width, Share share) {
  MessageWriter request;
  request(Task::evaluate, share.count, width).array(points + share.first * width, share.count * width);
  return request.take();
}

void read_density_reply(const Message& reply, Densities& whole) {
  Densities part;
  MessageReader{reply}(part.log_densities, part.gradients);
  whole.log_densities.insert(whole.log_densities.end(), part.log_densities.begin(), part.log_densities.end());
  whole.gradients.insert(whole.gradients.end(), part.gradients.begin(), part.gradients.end());
}

Message Shard::answer(const Message& request) {
  MessageReader reader(request);
  return reader.read<Task>() == Task::advance ? advance(reader) : evaluate(reader);
}

Message Shard::advance(MessageReader& request) {
  auto launch = request.read<Launch>();
  const std::size_t chains = launch.chains, dimension = launch.metric.dimension;
  if (request.read<bool>()) {
    const auto* numbers = request.array<double>(launch.metric.size());
    metric_.assign(numbers, numbers + launch.metric.size());
  }
  launch.metric.numbers = metric_.data();
  launch.starts = request.array<double>(chains * dimension);
  launch.step_sizes = request.array<double>(chains);
  launch.integers.present = const_cast<int*>(request.array<int>(chains * launch.integers.count));
  launch.partners.positions = request.array<double>(launch.partner_rows() * dimension);

  Message reply = make_room_for_results(launch);
  int is_stopped = 0;
  const std::stop_callback on_stop(StopScope::token(), [&] { std::atomic_ref(is_stopped).store(1); });
  launch.stop = &is_stopped;
  backend_->advance(launch);
  return reply;
}

Message Shard::evaluate(MessageReader& request) {
  const auto count = request.read<std::size_t>();
  const auto width = request.read<std::size_t>();
  const Densities densities = backend_->evaluate(request.array<double>(count * width), count);
  return MessageWriter()(densities.log_densities, densities.gradients).take();
}

}  // namespace warpfrog
