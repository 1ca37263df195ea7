// Files that a command writes: never one of its inputs, and never in part.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace warpfrog {

class OutputFiles {
 public:
  // Throws UserError for an output that cannot be written, so make this before any long work. `contents`
  // stands in messages, as in "cannot write the fit to".
  OutputFiles(std::string contents, std::vector<std::filesystem::path> outputs,
              const std::vector<std::filesystem::path>& inputs);

  // Calls `write_one(index, temporary path)` for each output. Existing files are replaced only once all the
  // new ones are complete. `temporary` may give that path, beside the output, and then cleans it up.
  void write(const std::function<void(std::size_t, const std::filesystem::path&)>& write_one,
             const std::function<std::filesystem::path()>& temporary = {}) const;

 private:
  std::string complaint(const std::filesystem::path& output, std::string_view cause) const;
  std::filesystem::path checked_target(const std::filesystem::path& output,
                                       const std::vector<std::filesystem::path>& inputs) const;

  std::string contents_;
  std::vector<std::filesystem::path> outputs_;
  std::vector<std::filesystem::path> targets_;  // where links point, so that the links survive
};

}  // namespace warpfrog
