// JSON text, with non-finite numbers as "inf", "-inf" and "nan".
#pragma once

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace warpfrog {

class JsonWriter {
 public:
  std::string text() const { return {buffer_.GetString(), buffer_.GetSize()}; }

  void write(std::string_view text) { writer_.String(text.data(), text.size()); }

  template <class Number>
  requires std::is_arithmetic_v<Number>
  void write(Number number) {
    if constexpr (std::is_same_v<Number, bool>) {
      writer_.Bool(number);
    } else if constexpr (std::is_integral_v<Number>) {
      writer_.Int64(static_cast<std::int64_t>(number));
    } else if (std::isfinite(number)) {
      writer_.Double(number);
    } else {
      write(std::isnan(number) ? "nan" : number > 0 ? "inf" : "-inf");
    }
  }

  template <class Value>
  void write(const std::optional<Value>& value) {
    if (value) return write(*value);
    writer_.Null();
  }

  template <class Value>
  void write(const std::vector<Value>& values) {
    array(values, [&](const Value& value) { write(value); });
  }

  template <class Value>
  void member(std::string_view key, const Value& value) {
    write(key);
    write(value);
  }

  // A NaN is a statistic that is undefined, which is written as null.
  void statistic(std::string_view key, double value) { member(key, if_defined(value)); }

  template <class Values>
  void statistics(std::string_view key, const Values& values) {
    write(key);
    array(values, [&](double value) { write(if_defined(value)); });
  }

  template <class Values, class WriteOne>
  void array(const Values& values, WriteOne write_one) {
    writer_.StartArray();
    for (const auto& value : values) write_one(value);
    writer_.EndArray();
  }

  // An array with an object for each value.
  template <class Values, class WriteMembers>
  void objects(std::string_view key, const Values& values, WriteMembers write_members) {
    write(key);
    array(values, [&](const auto& value) { object([&] { write_members(value); }); });
  }

  template <class WriteMembers>
  void object(WriteMembers write_members) {
    writer_.StartObject();
    write_members();
    writer_.EndObject();
  }

  template <class WriteMembers>
  void object(std::string_view key, WriteMembers write_members) {
    write(key);
    object(write_members);
  }

 private:
  static std::optional<double> if_defined(double value) {
    return std::isnan(value) ? std::nullopt : std::optional(value);
  }

  rapidjson::StringBuffer buffer_;
  rapidjson::Writer<rapidjson::StringBuffer> writer_{buffer_};
};

}  // namespace warpfrog
