#include "host/formats/fit/settings.hpp"

#include <rapidjson/document.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "host/formats/fit/fit.hpp"
#include "host/formats/text/text_file.hpp"
#include "host/inference/options.hpp"
#include "host/support/bytes.hpp"
#include "host/support/json_writer.hpp"

namespace warpfrog {
namespace {

using Json = rapidjson::Value;

// Visits the stored options of the table, and what `init` and `metric` have become.
template <class Visit>
void for_each_setting(SampleOptions& options, Visit visit) {
  for (const Option& option : sampling_options(options)) {
    if (option.use == Option::Use::unstored) continue;
    const auto visit_field = [&]<class Field>(const Field& field) {
      if constexpr (std::is_same_v<Field, Option::Names>) {
        visit(option.id.c_str(), *field.list);
      } else if constexpr (!std::is_pointer_v<Field> || std::is_same_v<Field, std::filesystem::path*> ||
                           std::is_same_v<Field, std::vector<std::filesystem::path>*>) {
        throw std::logic_error("a fit cannot store the option " + option.id);
      } else {
        visit(option.id.c_str(), *field);
      }
    };
    std::visit(visit_field, option.field);
  }
  visit("init_radius", options.init_radius);
  visit("init_values", options.init_values);
  visit("metric", options.metric);
  visit("metric_values", options.metric_values);
}

template <class Value>
void write(JsonWriter& json, const char* key, const Value& value) {
  json.member(key, value);
}

void write(JsonWriter& json, const char* key, MetricKind kind) {
  json.member(key, metric_names.at(static_cast<std::size_t>(kind)));
}

void write(JsonWriter& json, const char* key, const Data& data) {
  json.object(key, [&] {
    for (const auto& entry : data) {
      if (!entry.second.fault.empty()) continue;
      json.object(entry.first, [&] {
        json.member("dims", entry.second.dims);
        json.member("values", entry.second.values);
      });
    }
  });
}

void require_setting(bool holds) { require_intact(holds, "its settings cannot be read"); }

template <class Integer>
requires std::is_integral_v<Integer>
void read(const Json& json, Integer& number) {
  require_setting(json.Is<Integer>());
  number = json.Get<Integer>();
}

void read(const Json& json, std::string& text) {
  require_setting(json.IsString());
  text = printable({json.GetString(), json.GetStringLength()});
}

void read(const Json& json, double& number) {
  const std::optional<double> named = json.IsString() ? parse_number(json.GetString()) : std::nullopt;
  require_setting(named || json.IsNumber());
  number = named ? *named : json.GetDouble();
}

void read(const Json& json, MetricKind& kind) {
  std::string name;
  read(json, name);
  const auto* const found = std::find(metric_names.begin(), metric_names.end(), name);
  require_setting(found != metric_names.end());
  kind = static_cast<MetricKind>(found - metric_names.begin());
}

template <class Value>
void read(const Json& json, std::optional<Value>& value) {
  if (!json.IsNull()) read(json, value.emplace());
}

template <class Value>
void read(const Json& json, std::vector<Value>& values) {
  require_setting(json.IsArray());
  for (const Json& item : json.GetArray()) read(item, values.emplace_back());
}

void read(const Json& json, Data& data) {
  require_setting(json.IsObject());
  for (const auto& entry : json.GetObject()) {
    require_setting(entry.value.IsObject() && entry.value.HasMember("dims") &&
                    entry.value.HasMember("values"));
    DataVariable variable{.source = "the saved settings"};
    read(entry.value["dims"], variable.dims);
    read(entry.value["values"], variable.values);
    require_whole(variable);
    data[entry.name.GetString()] = std::move(variable);
  }
}

}  // namespace

std::string settings_json(const SampleOptions& given) {
  SampleOptions options = given;
  JsonWriter json;
  json.object([&] {
    for_each_setting(options, [&](const char* key, const auto& value) { write(json, key, value); });
  });
  return json.text();
}

SampleOptions read_settings(const std::string& json) {
  rapidjson::Document document;
  document.Parse<rapidjson::kParseIterativeFlag | rapidjson::kParseFullPrecisionFlag>(json.c_str());
  require_setting(!document.HasParseError() && document.IsObject());
  SampleOptions options;
  for_each_setting(options, [&](const char* key, auto& value) {
    if (document.HasMember(key)) read(document[key], value);
  });
  return options;
}

void require_whole(const DataVariable& variable) {
  const double count = std::accumulate(variable.dims.begin(), variable.dims.end(), 1.0, std::multiplies<>());
  require_intact(std::ranges::all_of(variable.dims, [](int size) { return size >= 0; }) &&
                     count == static_cast<double>(variable.values.size()),
                 "a variable has the wrong size");
}

}  // namespace warpfrog
