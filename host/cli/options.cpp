#include "host/cli/options.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cmath>

#include "host/formats/text/text_file.hpp"
#include "host/support/error.hpp"

namespace warpfrog::cli {
namespace {

constexpr const char* overview = R"(Examples:
  warpfrog sample coin.stan --data coin.json
  warpfrog summary coin.nc
  warpfrog sample --help

Exit status: 0 done, 1 the machine failed, 2 a fault in the program, data or options,
3 the fit was written but has not converged, 130 interrupted.)";

void refuse_unknown_command(const CLI::App& app, std::string_view word) {
  if (word.starts_with('-')) return;
  std::string commands;
  for (const CLI::App* command : app.get_subcommands({})) {
    if (word == command->get_name()) return;
    commands += (commands.empty() ? "" : ", ") + command->get_name();
  }
  throw UserError(fmt::format("{} is not a command. The commands are {}", excerpt(word), commands));
}

}  // namespace

Option Option::required() { return Option(option_->required()); }
Option Option::excludes(Option other) { return Option(option_->excludes(other.option_)); }
Option Option::needs(Option other) { return Option(option_->needs(other.option_)); }
Option Option::split_at_commas() { return Option(option_->delimiter(',')); }
Option Option::takes_many() { return Option(option_->allow_extra_args()); }

Command Command::add_command(const std::string& name, const std::string& summary, const std::string& examples,
                             std::function<void()> on_chosen) {
  return Command(*app_->add_subcommand(name, summary)->footer(examples)->callback(std::move(on_chosen)));
}

Option Command::add_flag(const std::string& name, bool& target, const std::string& help) {
  return Option(app_->add_flag(name, target, help));
}

Option Command::add_value(const std::string& name, const std::string& kind,
                          const std::function<void(const std::string&)>& keep, const std::string& help) {
  return Option(app_->add_option_function<std::string>(name, keep, help)->option_text(kind));
}

Option Command::add_values(const std::string& name, const std::string& kind,
                           const std::function<void(const std::vector<std::string>&)>& keep,
                           const std::string& help) {
  return Option(app_->add_option_function<std::vector<std::string>>(name, keep, help)
                    ->allow_extra_args(false)
                    ->option_text(kind));
}

std::optional<std::string> parse_words(const std::vector<std::string>& words,
                                       const std::function<void(Command&)>& add_commands) {
  CLI::App app("warpfrog samples the posterior of a Stan program with many chains, on a GPU or a CPU.",
               "warpfrog");
  app.get_formatter()->column_width(30);
  app.set_version_flag("--version", "warpfrog " WARPFROG_VERSION);
  app.require_subcommand(0, 1);
  Command root(app);
  add_commands(root);
  app.footer(overview);
  if (!words.empty()) refuse_unknown_command(app, words[0]);
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));  // CLI11 takes them from the back
  } catch (const CLI::CallForVersion& version) {
    return std::string(version.what()) + "\n";
  } catch (const CLI::CallForHelp&) {
    return app.help();
  } catch (const CLI::ParseError& error) {
    const auto commands = app.get_subcommands();
    throw UserError(fmt::format("{}\nSee `warpfrog {}--help`.", error.what(),
                                commands.empty() ? "" : commands[0]->get_name() + " "));
  }
  if (app.get_subcommands().empty()) throw UserError("a command is needed\n\n" + app.help());
  return std::nullopt;
}

double number_of_option(const std::string& name, const std::string& text, std::optional<double> largest) {
  const double value = parse_number(text).value_or(NAN);
  if (!std::isfinite(value)) throw UserError(fmt::format("{} needs a number, not {}", name, excerpt(text)));
  if (largest && (value != std::floor(value) || value < 0 || value > *largest)) {
    throw UserError(fmt::format("{} needs a whole number from 0 to {:.0f}, not {}", name, *largest, text));
  }
  return value;
}

}  // namespace warpfrog::cli
