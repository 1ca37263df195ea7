#include "host/services/commands/commands.hpp"
#include "diagnostics/probabilities.hpp"

namespace warpfrog {
namespace {

void write_row(JsonWriter& json, const Row& row) {
  const Summary& s = row.element->summary;
  json.object(row.element->name, [&] {
    if (row.label != row.element->name) json.member("label", row.label);
    json.statistic("mean", s.mean);
    json.statistic("sd", s.sd);
    json.statistic("q5", s.q5);
    json.statistic("q50", s.q50);
    json.statistic("q95", s.q95);
    json.statistic("hdi_low", s.hdi_low);
    json.statistic("hdi_high", s.hdi_high);
    json.statistic("mcse_mean", s.mcse_mean);
    json.statistic("mcse_sd", s.mcse_sd);
    json.statistic("ess_bulk", s.ess_bulk);
    json.statistic("ess_tail", s.ess_tail);
    json.statistic("rhat", s.rhat);
    json.statistic("rhat_nested", s.rhat_nested);
    if (row.integer_draws.empty()) return;
    json.object("probabilities", [&] {
      for (const ValueProbability& each : value_probabilities(row.integer_draws.by_column()))
        json.member(std::to_string(each.value), each.probability);
    });
  });
}

}  // namespace

std::vector<Option> data_options(DataSources& data) {
  const auto take = [&data](Argument& argument) {
    if (Table* const table = std::get_if<Table>(&argument.value))
      return data.tables.push_back(std::move(*table));
    text_or_arrays("data", data.files, data.arrays).take(argument);
  };
  return {{"data", Option::Input{take, true}, "FILE", "Data as JSON, CSV or an R dump; may be repeated"},
          {"set", &data.values, "NAME=VALUE", "A data variable, as a number or a JSON array"},
          {"columns", &data.columns, "NAME=COLUMN,...", "A vector or matrix from CSV columns"}};
}

std::vector<Option> program_options(const std::string& id, ModelFiles& model, const std::string& help) {
  const auto take = [id, &model](Argument& argument) {
    if (auto* const program = std::get_if<ProgramText>(&argument.value))
      model.text = std::move(program->text);
    model.program = model.text ? "model.stan" : argument.text(id);
  };
  return {{"include_path", &model.include_paths, "DIR", "Where #include looks; may be repeated"},
          {id, Option::Input{take}, "FILE", help}};
}

std::vector<Option> model_options(ModelFiles& model, const std::string& help) {
  std::vector<Option> options = data_options(model.data);
  std::ranges::copy(program_options("model", model, help), std::back_inserter(options));
  options.back().use = Option::Use::positional;
  return options;
}

Option fits_option(std::vector<std::filesystem::path>& fits, const std::string& help) {
  return {"fit", &fits, "FILE...", help, {}, Option::Use::positional};
}

Option labels_option(std::vector<std::string>& labels) {
  return {"fit_labels", &labels, "", "", {}, Option::Use::internal};
}

Option observed_option(std::vector<std::string>& observed) {
  return {"observed", Option::Names{&observed}, "NAME,...",
          "The observed data (what is left of a distribution)"};
}

Option log_lik_option(std::string& name) {
  return {"log_lik", &name, "NAME", "A stored variable that is the log-likelihood (log_lik)"};
}

Option ignore_names_option(bool& ignore_names) {
  return {"ignore_names", &ignore_names, "", "Accept the same values under different names"};
}

Option hdi_option(double& mass) {
  return {"hdi", &mass, "X", fmt::format("The mass of the highest density interval ({})", mass)};
}

Option all_option(View& view, const std::string& help) { return {"all", &view.all_rows, "", help}; }

Option discard_option(DrawSelection& selection) {
  return {"discard", &selection.discard, "N", "Drop the first N draws of each chain (0)"};
}

Option thin_option(DrawSelection& selection) {
  return {"thin", &selection.thin, "N", "Then keep one draw in N (1)"};
}

void write_summary(JsonWriter& json, const Fit& fit, const std::vector<std::string>& only) {
  json.object("summary", [&] {
    for (const Row& row : select_rows(fit, only)) write_row(json, row);
  });
}

void write_lines(JsonWriter& json, const std::vector<SourceLine>& lines) {
  json.objects("lines", lines, [&](const SourceLine& line) {
    json.member("line", line.number);
    json.member("text", printable(trimmed(line.text)));
  });
}

void write_path(JsonWriter& json, std::string_view key, const std::filesystem::path& path) {
  json.member(key,
              path.empty() || is_in_memory(path) ? std::nullopt : std::optional(printable(path.string())));
}

}  // namespace warpfrog
