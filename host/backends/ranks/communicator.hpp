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

// The tags up to `dismissal` must keep their numbers, so that ranks of different releases can exit cleanly.
enum class Tag : std::uint64_t {
  // Other ranks send these to rank 0.
  done,
  failure,
  signal,
  // Rank 0 sends these to the others.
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

  // These two only start a transfer, which `wait` completes.
  void send(Packet packet);
  void expect(int peer);

  // Waits for all transfers. Returns false if `gives_up` returns true first; a later call can wait for the
  // rest.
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
    bool is_moving = false;  // the header was matched, so both sides are moving the body
    std::vector<MpiRequest> pieces;
  };

  void begin_pieces(Transfer& transfer);
  bool is_complete(Transfer& transfer);

  const MpiApi& mpi_;
  std::size_t piece_bytes_;
  std::list<Transfer> transfers_;  // a list, because MPI holds the transfers' addresses
  std::vector<Packet> arrived_;
};

}  // namespace warpfrog
