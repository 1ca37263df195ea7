#include "host/backends/ranks/introduction.hpp"

#include <fmt/core.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <map>
#include <stdexcept>

#include "host/backends/cuda/driver.hpp"
#include "host/support/error.hpp"
#include "host/support/files.hpp"
#include "host/support/option_text.hpp"

namespace warpfrog {
namespace {

namespace fs = std::filesystem;

std::string own_build() {
  const std::string program = read_bytes("/proc/self/exe");
  return fmt::format("{:016x}", XXH3_64bits(program.data(), program.size()));
}

std::string own_machine() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

// CUDA_VISIBLE_DEVICES would not do: a launcher that confines each rank to its own card calls all of them 0.
std::string own_gpus() {
  std::string uuids;
  try {
    for (const ListedCard& listed : list_cuda_cards()) uuids += listed.uuid + ' ';
  } catch (const NoGpu&) {  // NOLINT(bugprone-empty-catch): a run that needs a GPU says why there is none
  }
  return uuids;
}

void require_one_build(const std::vector<Introduction>& ranks) {
  for (std::size_t rank = 1; rank < ranks.size(); ++rank) {
    if (ranks[rank].build == ranks[0].build) continue;
    throw std::runtime_error(
        fmt::format("{} runs another build of warpfrog than {}. Give every rank the same file",
                    ranks[rank].place.describe(rank), ranks[0].place.describe(0)));
  }
}

void require_separate_fits(const std::vector<Introduction>& ranks) {
  std::map<std::string, std::size_t> writers;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    const std::string& fit = ranks[rank].fit;
    if (fit.empty() || writers.emplace(fit, rank).second) continue;
    throw UserError(fmt::format(
        "the ranks have different commands, but ranks {} and {} would both write {}. Give all the "
        "same command for one run, or each its own {}",
        writers[fit], rank, fit, option_name("output")));
  }
}

}  // namespace

Introduction Introduction::of_this_process(const Command& command, const Launcher& launcher) {
  Introduction own{.build = own_build(), .place = {own_machine(), own_gpus(), cores_of(0)}};
  std::error_code error;
  for (const std::string& argument : command.arguments) {
    own.arguments += argument + '\0';
    own.sees_inputs |= fs::is_regular_file(argument, error);
  }
  own.folder = fs::current_path(error);
  if (const fs::path fit = command.fit(); !fit.empty()) own.fit = (own.folder / fit).lexically_normal();
  if (launcher.default_binder != 0) own.unbound_cores = cores_of(launcher.default_binder);
  return own;
}

// The first two fields must stay first in every release, so that any build can read them.
Message Introduction::packed() const {
  return to_bytes(build, place.machine, arguments, folder, fit, sees_inputs, place.visible_gpus, place.cores,
                  unbound_cores);
}

Introduction Introduction::unpack(const Message& packed, const std::string& own_build) {
  ByteReader message(packed);
  Introduction other;
  message(other.build, other.place.machine);
  if (other.build != own_build) return other;
  message(other.arguments, other.folder, other.fit, other.sees_inputs, other.place.visible_gpus,
          other.place.cores, other.unbound_cores);
  return other;
}

bool are_one_run(const std::vector<Introduction>& ranks) {
  require_one_build(ranks);
  const Introduction& first = ranks[0];
  const auto follows = [&](const Introduction& rank) {
    const bool has_same_target = first.fit.empty() ? rank.folder == first.folder : rank.fit == first.fit;
    // A launcher starts a rank in some other folder if its machine lacks that of rank 0.
    const bool is_astray = first.sees_inputs && !rank.sees_inputs;
    return rank.arguments == first.arguments && (has_same_target || is_astray);
  };
  if (std::ranges::all_of(ranks, follows)) return true;
  require_separate_fits(ranks);
  return false;
}

}  // namespace warpfrog
