// Declares the services' options to CLI11, which is slow to compile and so is included here alone.
#include "host/cli/command_line.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <map>

#include "host/support/error.hpp"

namespace warpfrog::cli {
namespace {

constexpr const char* overview = R"(Examples:
  warpfrog sample coin.stan --data coin.json
  warpfrog summary coin.nc
  warpfrog sample --help

Exit status: 0 done, 1 the machine failed, 2 a fault in the program, data or options,
3 the fit was written but has not converged, 130 interrupted.)";

std::string names_of(const Option& option) {
  if (option.use == Option::Use::positional) return option.id == "fit" ? "FIT" : "MODEL";
  const char* const short_name = option.id == "data" ? "-d," : option.id == "output" ? "-o," : "";
  return short_name + command_spelling(option.id, "");
}

// Values stay text, since CLI11 would read "010" as eight and "" as zero.
void declare(CLI::App& command, Request& request, const Option& option) {
  const std::string names = names_of(option), help = spelt(option.help);
  if (const auto* const flag = std::get_if<bool*>(&option.field)) {
    command.add_flag(names, **flag, help);
    return;
  }
  const auto set = [&request, &option](const std::string& text) { request.set(option.id, {text}); };
  const auto set_each = [set](const std::vector<std::string>& texts) { std::ranges::for_each(texts, set); };
  const bool is_positional = option.use == Option::Use::positional;
  // A named list takes one value at a time, so that it cannot swallow the model's name.
  CLI::Option* const declared =
      option.is_repeatable() ? command.add_option_function<std::vector<std::string>>(names, set_each, help)
                                   ->allow_extra_args(is_positional)
                             : command.add_option_function<std::string>(names, set, help);
  declared->option_text(option.value_name)->required(is_positional || option.use == Option::Use::required);
}

}  // namespace

std::variant<std::shared_ptr<Request>, std::string> parse_command_line(
    const std::vector<std::string>& words) {
  CLI::App app("warpfrog samples the posterior of a Stan program with many chains, on a GPU or a CPU.",
               "warpfrog");
  app.get_formatter()->column_width(30);
  app.set_version_flag("--version", "warpfrog " WARPFROG_VERSION);
  app.require_subcommand(0, 1);
  const bool names_command = !words.empty() && !words[0].starts_with('-');
  std::map<std::string, std::shared_ptr<Request>> requests;
  for (const std::string& name : names_command ? std::vector{words[0]} : command_names()) {
    Request& request = *(requests[name] = std::make_shared<Request>(name));
    CLI::App& command = *app.add_subcommand(name, request.summary)->footer(request.examples);
    for (const Option& option : request.options) {
      if (option.use != Option::Use::internal) declare(command, request, option);
    }
    command.add_flag("--json", request.view.wants_json, "Print one JSON object in place of tables");
  }
  app.footer(overview);
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));  // CLI11 expects the words in reverse order
  } catch (const CLI::CallForVersion& version) {
    return std::string(version.what()) + "\n";
  } catch (const CLI::CallForHelp&) {
    return app.help();
  } catch (const CLI::ParseError& error) {
    throw UserError(
        fmt::format("{}\nSee `warpfrog {}--help`.", error.what(), names_command ? words[0] + " " : ""));
  }
  if (app.get_subcommands().empty()) throw UserError("a command is needed\n\n" + app.help());
  const std::shared_ptr<Request> request = requests.at(app.get_subcommands()[0]->get_name());
  request->view.wants_table = !request->view.wants_json;
  return request;
}

}  // namespace warpfrog::cli
