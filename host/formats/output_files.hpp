// Writes a command's output files, so that none replaces an input or is left half written.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace warpfrog {

class OutputFiles {
 public:
  // Throws UserError for an output that cannot be written, so make this before any long work. `contents`
  // names the output in messages, like "the fit" in "cannot write the fit to".
  OutputFiles(std::string contents, std::vector<std::filesystem::path> outputs,
              const std::vector<std::filesystem::path>& inputs);

  // Calls `write_one(index, temporary path)` for each output. Existing files are replaced only once all the
  // new ones are complete. If `temporary` returns a path, which must be in the output's folder, that is
  // used, and the caller must remove it after a failure.
  void write(const std::function<void(std::size_t, const std::filesystem::path&)>& write_one,
             const std::function<std::filesystem::path()>& temporary = {}) const;

 private:
  std::string complaint(const std::filesystem::path& output, std::string_view cause) const;
  std::filesystem::path checked_target(const std::filesystem::path& output,
                                       const std::vector<std::filesystem::path>& inputs) const;

  std::string contents_;
  std::vector<std::filesystem::path> outputs_;
  std::vector<std::filesystem::path> targets_;  // the outputs with links resolved, so that links survive
};

}  // namespace warpfrog
