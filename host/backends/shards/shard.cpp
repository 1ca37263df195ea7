#include "host/backends/shards/shard.hpp"

#include <atomic>

#include "host/backends/host_launches.hpp"
#include "host/support/stop.hpp"

namespace warpfrog {
namespace {

enum class Task { advance, evaluate };

}  // namespace

// The launch is sent with its pointers, but the receiver looks only at which of them are null.
Message launch_request(const Launch& whole, Share share, bool with_metric) {
  Launch part = part_of(whole, share);
  if (!with_metric) part.metric.numbers = nullptr;
  ByteWriter request;
  request(Task::advance, part);
  const auto write = [&](const auto* array, const LaunchArray& shape) {
    if (shape.is_read) request.array(array, shape.size());
  };
  for_each_array(part, all_chains(part), write, part);
  return std::move(request).take();
}

void read_launch_reply(const Message& reply, const Launch& whole, Share share) {
  ByteReader reader(reply);
  const auto read = [&]<class T>(T* array, const LaunchArray& shape) {
    if constexpr (!std::is_const_v<T>) {
      const T* part = reader.array<T>(shape.size());
      for_each_run_of(shape, whole, [&](std::size_t from, std::size_t to, std::size_t count) {
        std::copy_n(part + from, count, array + to);
      });
    }
  };
  for_each_array(whole, share, read, whole);
}

Message density_request(const double* points, std::size_t width, Share share) {
  ByteWriter request;
  request(Task::evaluate, share.count, width);
  request.array(points + share.first * width, share.count * width);
  return std::move(request).take();
}

void read_density_reply(const Message& reply, Densities& whole) {
  Densities part;
  ByteReader{reply}(part.log_densities, part.gradients);
  whole.log_densities.insert(whole.log_densities.end(), part.log_densities.begin(), part.log_densities.end());
  whole.gradients.insert(whole.gradients.end(), part.gradients.begin(), part.gradients.end());
}

Shard::Shard(std::unique_ptr<Backend> backend) : backend_(with_host_launches(std::move(backend))) {}

Message Shard::answer(const Message& request) {
  ByteReader reader(request);
  return reader.read<Task>() == Task::advance ? advance(reader) : evaluate(reader);
}

// The launch reads its inputs in the request, and writes its results straight into the reply.
Message Shard::advance(ByteReader& request) {
  const auto sent = request.read<Launch>();
  ByteWriter room;
  Launch launch = sent;
  const auto point_at_request = [&]<class T>(T*& array, const LaunchArray& shape) {
    array = shape.is_read ? const_cast<T*>(request.array<T>(shape.size())) : nullptr;
    if (shape.is_written) room.array(array, shape.size());
  };
  for_each_array(sent, all_chains(sent), point_at_request, launch);
  Message reply = std::move(room).take();
  ByteReader results(reply);
  const auto point_at_reply = [&]<class T>(T*& array, const LaunchArray& shape) {
    if (shape.is_written) array = const_cast<T*>(results.array<T>(shape.size()));
  };
  for_each_array(sent, all_chains(sent), point_at_reply, launch);
  if (launch.metric.numbers)
    metric_.assign(launch.metric.numbers, launch.metric.numbers + launch.metric.size());
  launch.metric.numbers = metric_.data();

  int is_stopped = 0;
  const std::stop_callback on_stop(StopScope::token(), [&] { std::atomic_ref(is_stopped).store(1); });
  launch.stop = &is_stopped;
  backend_->advance(launch);
  return reply;
}

Message Shard::evaluate(ByteReader& request) {
  const auto count = request.read<std::size_t>();
  const auto width = request.read<std::size_t>();
  const Densities densities = backend_->evaluate(request.array<double>(count * width), count);
  return to_bytes(densities.log_densities, densities.gradients);
}

}  // namespace warpfrog
