#include "host/formats/output_files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <deque>
#include <system_error>

#include "host/formats/memory_fit.hpp"
#include "host/formats/netcdf/hdf5.hpp"
#include "host/support/error.hpp"
#include "host/support/files.hpp"
#include "host/support/option_text.hpp"
#include "host/support/stop.hpp"

namespace warpfrog {

namespace fs = std::filesystem;

OutputFiles::OutputFiles(std::string contents, std::vector<fs::path> outputs,
                         const std::vector<fs::path>& inputs)
    : contents_(std::move(contents)), outputs_(std::move(outputs)) {
  for (const fs::path& output : outputs_) targets_.push_back(checked_target(output, inputs));
}

std::string OutputFiles::complaint(const fs::path& output, std::string_view cause) const {
  return fmt::format("cannot write {} to {}: {}", contents_, output.string(), cause);
}

fs::path OutputFiles::checked_target(const fs::path& output, const std::vector<fs::path>& inputs) const {
  if (is_in_memory(output)) return output;
  const auto refuse = [&](std::string_view cause) { throw UserError(complaint(output, cause)); };
  if (output.empty()) throw UserError(option_name("output") + " needs the name of a file");
  std::error_code error;
  fs::path target = fs::weakly_canonical(fs::absolute(output), error);
  if (error) refuse(error.message());
  for (const fs::path& input : inputs) {
    if (fs::equivalent(input, target, error))
      refuse(fmt::format("that would overwrite the input {}", input.string()));
  }
  if (target.extension() == ".stan") refuse("that is the name of a program");
  if (!target.has_filename() || fs::is_directory(target))
    refuse(fmt::format("that is a folder, and {} names a file", option_name("output")));
  if (fs::exists(target) && !fs::is_regular_file(target)) refuse("that is not a regular file");
  if (!fs::is_directory(target.parent_path())) refuse("its folder does not exist");
  if (fs::exists(target) && access(target.c_str(), W_OK) != 0) refuse(std::strerror(errno));
  try {
    const ScratchFolder trial(target.parent_path());
  } catch (const std::system_error& failure) {
    const int cause = failure.code().value();
    if (cause == ENOSPC || cause == EDQUOT)
      throw std::runtime_error(complaint(output, failure.code().message()));
    refuse(failure.code().message());
  }
  return target;
}

void OutputFiles::write(const std::function<void(std::size_t, const fs::path&)>& write_one,
                        const std::function<fs::path()>& temporary) const {
  std::deque<ScratchFolder> folders;
  std::vector<fs::path> partials(targets_.size());
  for (std::size_t i = 0; i < targets_.size(); ++i) {
    fs::path& partial = partials[i];
    try {
      if (is_in_memory(targets_[i])) partial = targets_[i];
      if (partial.empty() && temporary) partial = temporary();
      if (partial.empty()) partial = folders.emplace_back(targets_[i].parent_path()).path() / "partial";
      write_one(i, partial);
    } catch (const hdf5::Error& error) {
      throw std::runtime_error(complaint(outputs_[i], error.what()));
    } catch (const std::system_error& error) {
      throw std::runtime_error(complaint(outputs_[i], error.code().message()));
    }
    if (fs::exists(targets_[i])) fs::permissions(partial, fs::status(targets_[i]).permissions());
  }
  throw_if_stopped();  // a user who has stopped the command expects the old files to stay
  for (std::size_t i = 0; i < targets_.size(); ++i) {
    if (!is_in_memory(targets_[i])) fs::rename(partials[i], targets_[i]);
  }
}

}  // namespace warpfrog
