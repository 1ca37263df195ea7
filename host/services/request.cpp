#include "host/services/request.hpp"

#include <fmt/format.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <array>
#include <new>
#include <utility>

#include "host/formats/checkpoint/checkpoint.hpp"
#include "host/formats/checkpoint/stored_run.hpp"
#include "host/services/commands/commands.hpp"

namespace warpfrog {
namespace {

constexpr std::pair<std::string_view, void (*)(Request&)> commands[] = {
    {"sample", define_sample},     {"resume", define_resume}, {"density", define_density},
    {"grid", define_grid},         {"bench", define_bench},   {"summary", define_summary},
    {"diagnose", define_diagnose}, {"loo", define_loo},       {"compare", define_compare},
    {"report", define_report},     {"export", define_export}, {"prior", define_prior},
    {"predict", define_predict},   {"check", define_check},   {"doctor", define_doctor}};

void note_unfinished_run(const std::filesystem::path& fit, const Notify& note) {
  if (id_of_incomplete_fit(fit)) {
    note(fmt::format(
        "{} is incomplete: its run was stopped, and slow generated quantities may be NaN. `{}` continues it",
        fit.string(), is_in_memory(fit) ? "resume" : resume_command(fit)));
  } else if (has_checkpoint(fit)) {
    note(fmt::format("a run that is to write {} has not finished. If it has stopped, `{}` continues it",
                     fit.string(), resume_command(fit)));
  }
}

}  // namespace

std::vector<std::string> command_names() {
  std::vector<std::string> names;
  for (const auto& [name, define] : commands) names.emplace_back(name);
  return names;
}

Request::Request(const std::string& command) {
  for (const auto& [name, define] : commands) {
    if (name == command) define(*this);
  }
  if (!work) {
    throw UserError(fmt::format("{} is not a command. The commands are {}", excerpt(command),
                                fmt::join(command_names(), ", ")));
  }
  if (std::ranges::count(options, "threads", &Option::id) == 0) add({threads_option(threads_)});
}

Option& Request::option(const std::string& id) {
  const auto found = std::ranges::find(options, id, &Option::id);
  if (found == options.end()) throw UserError("there is no option " + excerpt(id));
  return *found;
}

void Request::check() const {
  for (const Option& option : options) {
    if (!has(option.id) && (option.use == Option::Use::required || option.use == Option::Use::positional))
      throw UserError(option_name(option.id) + " is required");
    if (has(option.id) && has(option.excludes))
      throw UserError(option_name(option.id) + " excludes " + option_name(option.excludes));
    option.check();
  }
}

Outcome Request::run(const Listener& listener) {
  check();
  const Notify note = [&](const std::string& text) {
    if (listener.note) listener.note(spelt(text, view.spelling));
  };
  const auto progress = [&](const Progress& now) {
    if (!now.advice.empty()) note(now.advice);
    if (listener.progress) listener.progress(now);
  };
  for (const std::filesystem::path& fit : fits_) {
    if (!fit_to_write) note_unfinished_run(fit, note);
  }
  const auto perform = [&] { return work({note, progress}); };
  if (!threads_) return perform();
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, *threads_);
  return tbb::task_arena(*threads_).execute(perform);
}

Outcome Request::reply(const std::function<void(JsonWriter&)>& write_json,
                       const std::function<std::string()>& table, std::vector<std::string> warnings) const {
  JsonWriter json;
  if (view.wants_json) json.object([&] { write_json(json); });
  for (std::string& warning : warnings) warning = spelt(warning, view.spelling);
  return {view.wants_json ? spelt(json.text(), view.spelling) + '\n' : "",
          view.wants_table ? spelt(table(), view.spelling) : "", std::move(warnings)};
}

std::string cause_of(const std::exception& error, const Spelling& spelling) {
  if (dynamic_cast<const std::bad_alloc*>(&error) == nullptr) return spelt(error.what(), spelling);
  return fmt::format("out of memory. Fewer chains or draws, {} or {} would need less", spelling("thin", ""),
                     spelling("keep", ""));
}

std::string progress_line(const Progress& progress) {
  constexpr std::array phase_names = {"compiling", "warm-up", "sampling", "summarising"};
  constexpr std::size_t width = 24;
  std::string line = fmt::format("{:9}", phase_names.at(static_cast<std::size_t>(progress.phase)));
  if (progress.expected > 0) {
    const std::string filled(std::min(width, width * progress.done / progress.expected), '#');
    line += fmt::format("[{:.<{}}] {}/{}", filled, width, progress.done, progress.expected);
  } else if (progress.done > 0) {
    line += std::to_string(progress.done);
  }
  if (progress.done > 0) line += " in each of " + counted(progress.chains, "chain");
  return line;
}

}  // namespace warpfrog
