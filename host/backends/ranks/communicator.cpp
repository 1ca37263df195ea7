#include "host/backends/ranks/communicator.hpp"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

namespace warpfrog {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

enum MpiTag { header_tag, piece_tag };

// Sleeps for a small share of the time waited so far, so that polling lengthens a wait only a little.
void rest(Clock::duration waited) {
  if (waited < 200us) return std::this_thread::yield();
  std::this_thread::sleep_for(std::min<Clock::duration>(waited / 32, 2ms));
}

}  // namespace

void Communicator::send(Packet packet) {
  const Header header{packet.tag, packet.body->size()};
  Transfer& transfer = transfers_.emplace_back(Transfer{std::move(packet), false, header});
  transfer.opening = mpi_.send(transfer.packet.peer, header_tag, &transfer.header, sizeof(Header), true);
  begin_pieces(transfer);
}

void Communicator::expect(int peer) {
  Transfer& transfer = transfers_.emplace_back(Transfer{{peer}, true});
  transfer.opening = mpi_.receive(peer, header_tag, &transfer.header, sizeof(Header));
}

void Communicator::begin_pieces(Transfer& transfer) {
  Message& body = *transfer.packet.body;
  const int peer = transfer.packet.peer;
  for (std::size_t first = 0; first < body.size(); first += piece_bytes_) {
    const int count = static_cast<int>(std::min(piece_bytes_, body.size() - first));
    transfer.pieces.push_back(transfer.is_incoming ? mpi_.receive(peer, piece_tag, &body[first], count)
                                                   : mpi_.send(peer, piece_tag, &body[first], count, false));
  }
}

bool Communicator::is_complete(Transfer& transfer) {
  if (!transfer.is_moving) {
    if (!mpi_.is_done(&transfer.opening)) return false;
    if (transfer.is_incoming) {
      transfer.packet.tag = transfer.header.tag;
      transfer.packet.body->resize(transfer.header.bytes);
      begin_pieces(transfer);
    }
    transfer.is_moving = true;
  }
  while (!transfer.pieces.empty() && mpi_.is_done(&transfer.pieces.back())) transfer.pieces.pop_back();
  return transfer.pieces.empty();
}

bool Communicator::wait(const std::function<bool()>& gives_up) {
  const Clock::time_point start = Clock::now();
  while (true) {
    for (auto transfer = transfers_.begin(); transfer != transfers_.end();) {
      if (!is_complete(*transfer)) {
        ++transfer;
        continue;
      }
      if (transfer->is_incoming) arrived_.push_back(std::move(transfer->packet));
      transfer = transfers_.erase(transfer);
    }
    if (transfers_.empty()) return true;
    if (gives_up()) return false;
    // Bytes move only while both sides call MPI.
    rest(std::ranges::any_of(transfers_, &Transfer::is_moving) ? 0s : Clock::now() - start);
  }
}

std::vector<Packet> Communicator::collect() {
  std::ranges::stable_sort(arrived_, {}, &Packet::peer);
  return std::exchange(arrived_, {});
}

}  // namespace warpfrog
