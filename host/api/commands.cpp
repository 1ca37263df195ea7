// Runs any command through its service.
#include <fmt/core.h>
#include <rapidjson/document.h>
#include <rapidjson/pointer.h>

#include <cmath>
#include <ostream>

#include "host/api/state.hpp"
#include "host/formats/text/text_file.hpp"

namespace warpfrog::api {
namespace {

void set(Request& request, const std::string& id, const std::string& text) { request.set(id, {text}); }
void set(Request& request, const std::string& id, const Values& values) {
  request.set(id, {as_data(values, id)});
}
void set(Request& request, const std::string& id, bool truth) { request.set(id, {truth}); }

template <class Number>
void set(Request& request, const std::string& id, Number number) {
  request.set(id, {static_cast<double>(number)});
}

void set(Request& request, const std::string& id, const Model& model) {
  const Bridge::Source& source = *Bridge::source(model);
  if (source.function) throw UserError("this command needs a Stan program, and the model is a C++ function");
  request.set(id, {ProgramText{source.model.program().text()}});
  set(request, "data", source.inputs.values);
  for (const std::filesystem::path& file : source.inputs.files) set(request, "data", file.string());
  for (const std::string& recipe : source.inputs.columns) set(request, "columns", recipe);
}

void set(Request& request, const std::string& id, const Fit& fit) {
  if (!Bridge::run(fit).source) return set(request, id, Bridge::run(fit).unchanged_file().string());
  const auto saved = std::make_shared<MemoryFit>("fit");
  fit.save(saved->path());
  request.set(id, {saved});
}

// JSON writes a number that is not finite as text, and an undefined one as null.
double number_in(const rapidjson::Value* value, const std::string& pointer) {
  if (value && (value->IsNumber() || value->IsNull())) return value->IsNull() ? NAN : value->GetDouble();
  if (const auto named = value && value->IsString() ? parse_number(value->GetString()) : std::nullopt)
    return *named;
  throw Error(fmt::format("the result has no number at {}", pointer));
}

const rapidjson::Value* find(rapidjson::Document& document, const std::string& json,
                             const std::string& pointer) {
  document.Parse<rapidjson::kParseFullPrecisionFlag>(json.c_str());
  const rapidjson::Pointer path(pointer.c_str());
  return path.IsValid() ? path.Get(document) : nullptr;
}

}  // namespace

void set_arguments(Request& request, const Arguments& arguments) {
  for (const auto& argument : arguments)
    std::visit([&](const auto& value) { set(request, argument.first, value); }, argument.second);
}

Result run(const std::string& command, const Arguments& arguments) {
  return translated([&] {
    Request request(command);
    request.view.wants_json = true;
    request.view.spelling = field_spelling;
    set_arguments(request, arguments);
    std::vector<std::string> notes;
    const Outcome outcome = request.run({[&](const std::string& note) { notes.push_back(note); }});
    return Result{outcome.json, outcome.table, outcome.warnings, notes, outcome.converged};
  });
}

Fit resume(const Fit& fit, const Arguments& arguments) {
  return translated([&] {
    const auto output = std::make_shared<MemoryFit>("resumed");
    Request request("resume");
    request.view.wants_table = false;
    set_arguments(request, arguments);
    set(request, "fit", fit);
    const bool is_kept = !request.has("output");
    if (is_kept) request.set("output", {output});
    request.run({});
    return Bridge::Run::load(request.fit_to_write(), is_kept ? output : nullptr);
  });
}

double Result::number(const std::string& pointer) const {
  rapidjson::Document document;
  return number_in(find(document, json, pointer), pointer);
}

std::vector<double> Result::numbers(const std::string& pointer) const {
  rapidjson::Document document;
  const rapidjson::Value* const array = find(document, json, pointer);
  if (!array || !array->IsArray()) throw Error(fmt::format("the result has no array at {}", pointer));
  std::vector<double> all;
  for (const rapidjson::Value& item : array->GetArray()) all.push_back(number_in(&item, pointer));
  return all;
}

std::ostream& operator<<(std::ostream& stream, const Result& result) { return stream << result.table; }

}  // namespace warpfrog::api
