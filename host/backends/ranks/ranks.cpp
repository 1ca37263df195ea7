#include "host/backends/ranks/ranks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <thread>

#include "host/backends/ranks/introduction.hpp"
#include "host/backends/ranks/plugin.hpp"
#include "host/backends/ranks/roster.hpp"
#include "host/backends/ranks/worker.hpp"

namespace warpfrog {
namespace {

using namespace std::chrono_literals;

// There is one World in a process, because MPI itself is global.
struct World {
  const MpiApi& mpi;
  int rank = 0;
  int size = 0;
  Communicator communicator{mpi};
  std::optional<Roster> roster;
};

std::optional<World> world;

void leave() {
  world->mpi.finish();
  world.reset();
}

void start_mpi(const Launcher& launcher) {
  if (!launcher.serves_mpi) throw std::runtime_error("it gave them no way to meet. Use `srun --mpi=pmix`");
  world.emplace(World{load_mpi()});
  world->mpi.start(&world->rank, &world->size);
  if (world->size == launcher.size) return;
  leave();
  throw std::runtime_error("it is not a launcher of the MPI that warpfrog was built with");
}

// All ranks usually fail alike. The others wait, so that rank 0 can say why before the launcher ends them.
[[noreturn]] void refuse(const Launcher& launcher, const std::exception& cause) {
  if (launcher.rank > 0) std::this_thread::sleep_for(10s);
  throw std::runtime_error(
      fmt::format("{} started {} processes, which cannot share one run: {}.\nFor separate runs, set "
                  "WARPFROG_MPI=0 and give each its own --output",
                  launcher.name, launcher.size, cause.what()));
}

// Scripted ranks do not join: MPI would hang if the script ran this on only some, and it cannot start twice.
void explain_staying_apart(const Launcher& launcher, const Command& command) {
  if (launcher.rank > 0 || launcher.size <= 1 || command.fit().empty()) return;
  command.note(
      fmt::format("{} started {} copies of a script, and each makes a run of its own. Set WARPFROG_MPI=1 to "
                  "make them one run, or 0 to silence this",
                  launcher.name, launcher.size));
}

std::vector<Introduction> meet(const Introduction& own) {
  for (int rank = 1; rank < world->size; ++rank) world->communicator.expect(rank);
  world->communicator.wait();
  std::vector<Introduction> ranks = {own};
  for (const Packet& packet : world->communicator.collect())
    ranks.push_back(Introduction::unpack(*packet.body, own.build));
  return ranks;
}

// Undoes Open MPI's default binding of a rank to one core or socket, which suits programs without threads.
std::vector<Place> place_ranks(const std::vector<Introduction>& ranks) {
  const bool unbinds =
      std::ranges::none_of(ranks, [](const Introduction& rank) { return rank.unbound_cores.empty(); });
  std::vector<Place> places;
  for (const Introduction& rank : ranks) {
    places.push_back(rank.place);
    if (unbinds) places.back().cores = rank.unbound_cores;
  }
  return places;
}

void lead(const Introduction& own) {
  const std::vector<Introduction> ranks = meet(own);
  Communicator& communicator = world->communicator;
  if (!are_one_run(ranks)) {
    for (int rank = 1; rank < world->size; ++rank) communicator.send({rank, Tag::alone});
    communicator.wait();
    return leave();
  }
  const std::vector<Place> places = place_ranks(ranks);
  const std::vector<RankResources> resources = divide_resources(places);
  for (int rank = 1; rank < world->size; ++rank)
    communicator.send(Packet::of(rank, Tag::allotment, to_bytes(places[rank].cores, resources[rank])));
  communicator.wait();
  run_on(places[0].cores);
  world->roster.emplace(Roster{communicator, places, resources});
}

std::optional<int> follow(const Introduction& own) {
  world->communicator.send(Packet::of(0, Tag::done, own.packed()));
  const std::optional<int> status = serve_rank_zero(world->communicator);
  leave();
  return status;
}

}  // namespace

std::optional<int> join_ranks(const Command& command) {
  const std::optional<Launcher> launcher = find_launcher(command.arguments);
  if (!launcher) return {};
  if (launcher->is_scripted) {
    explain_staying_apart(*launcher, command);
    return {};
  }
  if (launcher->size <= 1) {
    if (launcher->default_binder != 0) run_on(cores_of(launcher->default_binder));
    return {};
  }
  try {
    start_mpi(*launcher);
  } catch (const std::runtime_error& cause) {
    if (command.fit().empty()) return {};
    refuse(*launcher, cause);
  }
  const Introduction own = Introduction::of_this_process(command, *launcher);
  if (world->rank > 0) return follow(own);
  lead(own);
  return {};
}

void dismiss_ranks(int status) {
  if (!world || world->rank > 0) return;
  for (int rank = 1; rank < world->size; ++rank)
    world->communicator.send(Packet::of(rank, Tag::dismissal, to_bytes(status)));
  // A rank may be dead. The launcher ends the rest if this one leaves without a word to MPI.
  const auto limit = std::chrono::steady_clock::now() + 5s;
  if (world->communicator.wait([&] { return std::chrono::steady_clock::now() > limit; })) leave();
}

const Roster* joined_ranks() { return world && world->roster ? &*world->roster : nullptr; }

}  // namespace warpfrog
