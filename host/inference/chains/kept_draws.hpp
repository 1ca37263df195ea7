// The draws that a run keeps. On a GPU they stay on the card while it has room, for the stopping rule,
// summaries and generated quantities. Each is copied to the host once, while the next launch runs.
#pragma once

#include <future>
#include <optional>

#include "host/inference/chains/draw_buffer.hpp"
#include "host/inference/draws/history.hpp"

namespace warpfrog {

// A view of the draws on a GPU, which is valid until more draws are made.
struct DrawsOnCard {
  DrawRows rows;
  std::size_t draws;
  Tasks& tasks;

  // The view covers only the continuous coordinates.
  DrawsView positions() const;
  DrawsView log_densities() const;
};

class KeptDraws {
 public:
  // On a card, the draws may take `room` bytes.
  KeptDraws(Tasks& tasks, const DrawLayout& layout, std::size_t walkers, std::size_t room);

  std::size_t draws() const { return divergences_.size(); }
  std::size_t walkers() const { return history_.walkers; }
  const DrawStorage& storage() const { return history_.storage; }
  void set_storage(const DrawStorage& storage) { history_.storage = storage; }

  // How many draws there is room for without moving any, and the most that one launch should add.
  std::size_t capacity() const { return capacity_; }
  std::size_t longest_launch() const { return most_on_card_; }
  void reserve(std::size_t draws);

  // `write` runs a launch that fills the rows that it is given.
  void add(std::size_t draws, const std::function<void(const DrawRows&)>& write);
  // Appends the draws of a saved run.
  void add(const History& part);

  void keep_first(std::size_t draws);
  void keep_last(std::size_t draws);

  // Counts the divergences among the draws from `first` on.
  std::size_t divergences(std::size_t first = 0) const;

  // The draws from `first` on, if they are all on a card.
  std::optional<DrawsOnCard> on_card(std::size_t first = 0) const;

  // Both return all draws, in host memory or a spill file, after waiting for any copy that is under way.
  const History& history() const;
  History take_history();

 private:
  bool is_on_card() const { return tasks_.device().gpu() != nullptr; }
  std::size_t used_slots() const { return draws() + first_slot_; }
  DrawRows extend_history(std::size_t draws);
  void make_room_on_card(std::size_t draws);
  void count_divergences(const DrawStats* stats, std::size_t draws, Tasks& where);
  void wait() const;

  Tasks& tasks_;
  History history_;
  std::vector<std::size_t> divergences_;  // one count for each draw, over all chains
  std::size_t capacity_ = 0;

  DrawBuffer card_;
  std::size_t most_on_card_;
  // Where draw 0 is in `card_`. It is negative if the card has only the later draws.
  std::ptrdiff_t first_slot_ = 0;

  // This copy owns `history_` while it runs. It is the last member, so that it is destroyed first.
  std::shared_future<void> download_;
};

}  // namespace warpfrog
