// `doctor`: what this machine has, whether it gives right answers, and what to install.
#include <algorithm>
#include <array>

#include "host/analysis/doctor/inventory.hpp"
#include "host/analysis/doctor/trials.hpp"
#include "host/services/commands/commands.hpp"
#include "host/support/wording.hpp"

namespace warpfrog {
namespace {

std::string_view name_of(Trial::Result result) {
  constexpr std::array names = {"passed", "failed", "skipped"};
  return names.at(static_cast<std::size_t>(result));
}

std::string inventory_text(const Inventory& machine) {
  std::string text;
  const auto add = [&](std::string_view label, const std::string& value) {
    text += fmt::format("{:<11}{}\n", label, value.empty() ? "none" : printable(value));
  };
  add("warpfrog", WARPFROG_VERSION);
  add("system", machine.system);
  add("processor", fmt::format("{}, with {} of {} SIMD lanes", machine.processor,
                               counted(machine.cores, "core"), machine.lanes));
  add("compiler", machine.host_compiler);
  add("cache", machine.cache);
  add("driver", machine.driver);
  if (machine.nvrtcs.empty()) add("NVRTC", "");
  for (const std::string& nvrtc : machine.nvrtcs) add("NVRTC", nvrtc);
  if (machine.cards.empty()) add("cards", "");
  for (std::size_t ordinal = 0; ordinal < machine.cards.size(); ++ordinal) {
    const auto& [listed, compiler, cublas] = machine.cards[ordinal];
    add(fmt::format("cuda:{}", ordinal),
        fmt::format("{}, sm_{}, {} MiB, {}", listed.card.name, listed.card.architecture,
                    listed.total_bytes >> 20, listed.uuid));
    add("  kernels", compiler);
    add("  cuBLAS", cublas);
  }
  if (!machine.cards.empty()) add("summaries", machine.summarizes_on_device ? "on the card" : "on the host");
  for (const auto& [name, value] : machine.variables) add("variable", name + "=" + value);
  return text;
}

std::string trials_text(const std::vector<Trial>& trials) {
  std::string text;
  for (const Trial& trial : trials) {
    const std::string time =
        trial.result == Trial::Result::skipped ? "" : fmt::format(" in {:.1f} s", trial.seconds);
    text += fmt::format("{:<11}{:<10}{:<14}{}{}: {}\n", trial.device, trial.regime, trial.subject,
                        name_of(trial.result), time, trial.detail);
  }
  return text;
}

void write_inventory(JsonWriter& json, const Inventory& machine) {
  const auto text_or_null = [&](std::string_view key, const std::string& value) {
    json.member(key, value.empty() ? std::nullopt : std::optional(printable(value)));
  };
  json.member("version", std::string_view(WARPFROG_VERSION));
  text_or_null("system", machine.system);
  text_or_null("processor", machine.processor);
  json.member("cores", machine.cores);
  json.member("lanes", machine.lanes);
  text_or_null("compiler", machine.host_compiler);
  text_or_null("cache", machine.cache);
  text_or_null("driver", machine.driver);
  json.member("nvrtc", machine.nvrtcs);
  json.objects("cards", machine.cards, [&](const InventoryCard& each) {
    json.member("name", each.listed.card.name);
    json.member("architecture", each.listed.card.architecture);
    json.member("memory_bytes", each.listed.total_bytes);
    json.member("uuid", each.listed.uuid);
    text_or_null("kernels", each.compiler);
    text_or_null("cublas", each.cublas);
  });
  json.member("summaries_on_device", machine.summarizes_on_device);
  json.object("variables", [&] {
    for (const auto& [name, value] : machine.variables) json.member(printable(name), printable(value));
  });
  json.member("advice", machine.advice);
}

void write_trial(JsonWriter& json, const Trial& trial) {
  json.member("device", trial.device);
  json.member("regime", trial.regime);
  json.member("subject", trial.subject);
  json.member("result", name_of(trial.result));
  json.member("detail", trial.detail);
  json.member("seconds", trial.seconds);
}

}  // namespace

void define_doctor(Request& request) {
  auto& device = request.hold<std::string>() = "auto";
  request.summary = "List this machine's cards and compilers, test them, and say what to install";
  request.examples = R"(Examples:
  warpfrog doctor
  warpfrog doctor --device cuda:1 --json)";
  request.add({{"device", &device, "auto|cpu|cuda", "What to test (auto: the CPU and the first GPU)"}});
  request.work = [&](const Listener& listener) {
    const Inventory machine = take_inventory();
    const std::vector<Trial> trials = run_trials(device, [&](const std::string& name) {
      if (listener.note) listener.note("testing " + name);
    });
    const auto count = [&](Trial::Result result) {
      return std::ranges::count(trials, result, &Trial::result);
    };
    const bool has_passed = count(Trial::Result::failed) == 0 && count(Trial::Result::passed) > 0;
    const auto write_json = [&](JsonWriter& json) {
      write_inventory(json, machine);
      json.objects("trials", trials, [&](const Trial& trial) { write_trial(json, trial); });
      json.member("passed", has_passed);
    };
    Outcome outcome = request.reply(write_json, [&] {
      return fmt::format("{}\n{}\n{} passed, {} failed and {} skipped.\n{}", inventory_text(machine),
                         trials_text(trials), count(Trial::Result::passed), count(Trial::Result::failed),
                         count(Trial::Result::skipped), bullets(machine.advice, request.view));
    });
    outcome.has_failed = !has_passed;
    return outcome;
  };
}

}  // namespace warpfrog
