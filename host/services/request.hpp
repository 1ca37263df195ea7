// The seam between the engine and its front ends. A front end makes the request of a command, sets its
// options by id, and runs it. Nothing here prints or handles signals.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "host/formats/data/data_sources.hpp"
#include "host/formats/memory_fit.hpp"
#include "host/inference/options.hpp"

namespace warpfrog {

class JsonWriter;

struct ProgramText {
  std::string text;
};

// One value of an option. Text serves for every number and path, since a command line has nothing else.
struct Argument {
  std::variant<bool, double, std::string, ProgramText, Data, Table, std::shared_ptr<MemoryFit>> value;

  // Throws UserError, naming the option `id`, for a value in memory, which has no text form.
  std::string text(const std::string& id) const;
};

// Both callbacks are called on the caller's thread, and may be empty.
struct Listener {
  Notify note;
  ProgressCallback progress;
};

// How the result is to be shown.
struct View {
  bool wants_json = false;
  bool wants_table = true;
  Spelling spelling = command_spelling;
  bool all_rows = false;
  std::vector<std::string> only = {};  // the variables of a summary; all if empty
};

struct Outcome {
  std::string json;
  std::string table;
  std::vector<std::string> warnings;
  bool table_has_warnings = true;
  bool converged = true;                     // false if the command made draws that are not to be trusted
  bool has_failed = false;                   // the result says that the machine cannot do what was asked
  std::string stop_advice;                   // empty unless a run was stopped
  std::vector<std::filesystem::path> files;  // the fit or the draws that were written
  std::string page;                          // the HTML that `report` made
};

// One call of a command. Its options write into the command's typed job, which the request holds.
class Request : public std::enable_shared_from_this<Request> {
 public:
  Request() = default;
  // Throws UserError unless `command` is one of `command_names`.
  explicit Request(const std::string& command);
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;

  // A repeatable option takes one call for each value. Throws UserError for an unknown id or a wrong kind.
  void set(const std::string& id, Argument argument);
  bool has(const std::string& id) const { return given_.contains(id); }

  // Options in all texts are spelt as the view says. When a StopScope is stopped, `sample` and `resume` save
  // their work and return, and other commands throw Stopped.
  Outcome run(const Listener& listener);

  View view;

  // The command's definition fills in the rest.
  std::string summary;
  std::string examples;
  std::vector<Option> options;
  std::function<Outcome(const Listener&)> work;
  // This is set only by a command that runs chains, and so saves its work when it is stopped.
  std::function<std::filesystem::path()> fit_to_write;

  template <class Job>
  Job& hold() {
    return *static_cast<Job*>(held_.emplace_back(std::make_shared<Job>()).get());
  }
  void add(const std::vector<Option>& more) { options.insert(options.end(), more.begin(), more.end()); }
  Option& option(const std::string& id);

  // Makes only the texts that the view wants. `write_json` writes the members of one object.
  Outcome reply(const std::function<void(JsonWriter&)>& write_json, const std::function<std::string()>& table,
                std::vector<std::string> warnings = {}) const;

 private:
  void check() const;

  std::vector<std::shared_ptr<void>> held_;
  std::set<std::string> given_;
  std::vector<std::filesystem::path> fits_;
  std::optional<int> threads_;
};

// Lists the commands in the order in which the help shows them.
std::vector<std::string> command_names();

// What to tell the user of any failure.
std::string cause_of(const std::exception& error, const Spelling& spelling = command_spelling);

// Formats progress as "sampling [####....] 50/100 in each of 16 chains".
std::string progress_line(const Progress& progress);

}  // namespace warpfrog
