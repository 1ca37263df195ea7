// Packets of any length between ranks. MPI's own waits spin, so these are polled, with sleep in between.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <utility>
#include <vector>

#include "host/backends/mpi/api.hpp"
#include "host/backends/shards/shard.hpp"

namespace warpfrog {

// Those up to the dismissal keep their numbers, so that ranks of different releases can part.
enum class Tag : std::uint64_t {
  // To rank 0.
  done,
  failure,
  signal,
  // From it.
  dismissal,
  alone,
  allotment,
  open,
  work,
  stop,
};

struct Packet {
  int peer = 0;
  Tag tag = Tag::done;
  std::shared_ptr<Message> body = std::make_shared<Message>();

  static Packet of(int peer, Tag tag, Message body) {
    return {peer, tag, std::make_shared<Message>(std::move(body))};
  }
};

class Communicator {
 public:
  // Counts in MPI are ints, so a body travels in pieces.
  explicit Communicator(const MpiApi& mpi, std::size_t piece_bytes = std::size_t{1} << 30)
      : mpi_(mpi), piece_bytes_(piece_bytes) {}

  // These two only begin it.
  void send(Packet packet);
  void expect(int peer);

  // Until all that was begun is complete, or else until `gives_up`, which makes it false. The rest can be
  // waited for later.
  bool wait(const std::function<bool()>& gives_up = [] { return false; });

  // The packets that have arrived since the last call, in the order of their senders.
  std::vector<Packet> collect();

 private:
  struct Header {
    Tag tag;
    std::uint64_t bytes;
  };

  struct Transfer {
    Packet packet;
    bool is_incoming;
    Header header{};
    MpiRequest opening{};
    bool is_moving = false;  // both sides are attending to it
    std::vector<MpiRequest> pieces;
  };

  void begin_pieces(Transfer& transfer);
  bool is_complete(Transfer& transfer);

  const MpiApi& mpi_;
  std::size_t piece_bytes_;
  std::list<Transfer> transfers_;  // MPI holds their addresses
  std::vector<Packet> arrived_;
};

}  // namespace warpfrog
