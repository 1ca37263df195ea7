// A shard runs some of the chains. It gets its work as a request in bytes, and sends its results as a reply.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "host/backends/backend.hpp"
#include "host/backends/launch_arrays.hpp"
#include "host/support/bytes.hpp"

namespace warpfrog {

// Bytes on their way between two copies of one build.
using Message = std::string;

// Without a metric, the shard uses the last one that it was sent.
Message launch_request(const Launch& whole, Share share, bool with_metric);
void read_launch_reply(const Message& reply, const Launch& whole, Share share);

Message density_request(const double* points, std::size_t width, Share share);
void read_density_reply(const Message& reply, Densities& whole);  // appends to `whole`

class Shard {
 public:
  explicit Shard(std::unique_ptr<Backend> backend);

  Backend& backend() { return *backend_; }

  // A launch stops when this thread's StopScope asks, and its reply is then incomplete.
  Message answer(const Message& request);

 private:
  Message advance(ByteReader& request);
  Message evaluate(ByteReader& request);

  std::unique_ptr<Backend> backend_;
  std::vector<double> metric_;
};

}  // namespace warpfrog
