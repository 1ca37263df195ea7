#include "host/formats/data/stan_json.hpp"

#include <fmt/core.h>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "host/formats/text/element_names.hpp"
#include "models/library/value.hpp"

namespace warpfrog {
namespace {

constexpr std::size_t deepest_value = 64;

// RapidJSON dictates the names of the members of this class and of Handler.
struct Stream {
  using Ch = char;
  TextFile& text;

  char Peek() const { return text.peek(); }
  char Take() { return text.take(); }
  std::size_t Tell() const { return 0; }  // places are reported by line
  // Only parsing in place would call these.
  char* PutBegin() { return nullptr; }
  void Put(char) {}
  std::size_t PutEnd(char*) { return 0; }
};

// A variable, or one member of a tuple across all the arrays around it.
struct Member {
  Member* tuple = nullptr;
  std::vector<int> dims;  // its own sizes; each is -1 until the first array at that depth has ended
  std::vector<double> values;
  std::string fault;
  bool has_elements = false;
  bool is_tuple = false;
};

class Handler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Handler> {
 public:
  // A list is read as an array of tuples that has no name.
  Handler(TextFile& text, const std::string& bare_name, bool is_list) : text_(text), is_list_(is_list) {
    if (bare_name.empty() && !is_list) return;
    objects_.emplace_back();
    enter(bare_name);
  }

  bool Null() { return not_a_number("null"); }
  bool Bool(bool value) {
    begin_element(false).values.push_back(value);
    return true;
  }

  bool RawNumber(const char* characters, rapidjson::SizeType length, bool copy) {
    return String(characters, length, copy, false);
  }

  bool String(const char* characters, rapidjson::SizeType length, bool, bool is_quoted = true) {
    const std::string_view spelling(characters, length);
    const std::optional<double> value = parse_number(spelling);
    if (!value || (is_quoted && std::isfinite(*value))) {
      return not_a_number((is_quoted ? "the text " : "") + excerpt(spelling));
    }
    begin_element(false).values.push_back(*value);
    return true;
  }

  bool StartArray() {
    Object& object = innermost();
    Member& member = *object.member;
    if (!object.counts.empty()) ++object.counts.back();
    if (object.counts.size() == member.dims.size()) {
      if (member.has_elements) spoil("is an array, where earlier ones are not");
      member.dims.push_back(-1);
    }
    object.counts.push_back(0);
    return descend();
  }

  bool EndArray(rapidjson::SizeType) {
    Object& object = innermost();
    const int count = object.counts.back();
    object.counts.pop_back();
    int& expected = object.member->dims[object.counts.size()];
    if (expected < 0) expected = count;
    if (count != expected) spoil(fmt::format("has length {}, where earlier ones have {}", count, expected));
    --depth_;
    return true;
  }

  bool StartObject() {
    if (!objects_.empty()) begin_element(true);
    objects_.emplace_back();
    return descend();
  }

  bool Key(const char* characters, rapidjson::SizeType length, bool) {
    enter(std::string(characters, length));
    return true;
  }

  bool EndObject(rapidjson::SizeType) {
    objects_.pop_back();
    --depth_;
    return true;
  }

  Data finish() {
    Data data;
    for (auto& [name, member] : members_) {
      if (member.is_tuple && member.fault.empty()) continue;
      DataVariable variable{{}, std::move(member.values), text_.name(), ""};
      for (const Member* level = &member; level; level = level->tuple) {
        variable.dims.insert(variable.dims.begin(), level->dims.begin(), level->dims.end());
        if (!level->fault.empty()) variable.fault = level->fault;
      }
      if (variable.fault.empty() && std::ssize(variable.values) != element_count(variable.dims)) {
        variable.fault =
            fmt::format("only some of the objects in the list have the member {}", printable(name));
      }
      data.emplace(name, std::move(variable));
    }
    return data;
  }

 private:
  // An open JSON object, and the member of it that is being read.
  struct Object {
    std::set<std::string> keys;
    std::string key;
    std::string name;
    Member* member = nullptr;
    std::vector<int> counts;  // the elements so far in each of the member's open arrays
  };

  Object& innermost() {
    if (objects_.empty())
      text_.fail("expected one object with a member for each variable, such as {\"N\": 3}");
    return objects_.back();
  }

  bool descend() {
    if (++depth_ > deepest_value) text_.fail(fmt::format("values are nested over {} deep", deepest_value));
    return true;
  }

  void enter(const std::string& key) {
    Object& object = objects_.back();
    const Object* outer = objects_.size() > 1 ? &object - 1 : nullptr;
    object.key = key;
    const bool is_listed = is_list_ && objects_.size() == 2;
    object.name = outer && !is_listed ? outer->name + "." + key : key;
    if (is_listed && key.empty()) text_.fail("a variable has an empty name");
    Member* const tuple = outer ? outer->member : nullptr;
    object.member = &members_.try_emplace(object.name, Member{tuple}).first->second;
    // The key "x.1" and the key "1" of the object "x" are one name.
    if (!object.keys.insert(key).second || object.member->tuple != tuple) {
      text_.fail(fmt::format("{} is given twice", excerpt(object.name)));
    }
    if (outer && !is_listed && outer->member->fault.empty() &&
        key.find_first_not_of("0123456789") != std::string::npos) {
      outer->member->fault =
          fmt::format("it is an object with the key {} (line {}), not a number, array or tuple", excerpt(key),
                      text_.line());
    }
  }

  Member& begin_element(bool is_tuple) {
    Object& object = innermost();
    Member& member = *object.member;
    if (!object.counts.empty()) ++object.counts.back();
    if (object.counts.size() != member.dims.size()) spoil("is not an array, where earlier ones are");
    if (member.has_elements && member.is_tuple != is_tuple) spoil("is not of the same kind as earlier ones");
    member.has_elements = true;
    member.is_tuple = is_tuple;
    return member;
  }

  bool not_a_number(const std::string& shown) {
    begin_element(false);
    spoil(fmt::format("is {}, not a number", shown));
    return true;
  }

  // Records why the current member cannot be read, unless it already has a fault.
  void spoil(std::string_view complaint) {
    std::string& fault = objects_.back().member->fault;
    if (!fault.empty()) return;
    std::string place;
    for (const Object& object : objects_)
      place += (place.empty() ? "" : ".") + element_name(object.key, object.counts);
    fault = fmt::format("the value at {} (line {}) {}", printable(place), text_.line(), complaint);
  }

  TextFile& text_;
  bool is_list_;
  std::map<std::string, Member> members_;
  std::vector<Object> objects_;
  std::size_t depth_ = 0;
};

Data read_json(TextFile& text, const std::string& name, bool is_list) {
  // RapidJSON's own conversion of numbers is not always correctly rounded.
  constexpr unsigned flags = rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseNanAndInfFlag;
  Stream stream{text};
  Handler handler(text, name, is_list);
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<flags>(stream, handler);
  if (result.IsError()) {
    text.fail(
        fmt::format("invalid JSON at {}. {}", text.upcoming(), rapidjson::GetParseError_En(result.Code())));
  }
  return handler.finish();
}

}  // namespace

Data read_json_value(TextFile& text, const std::string& name) { return read_json(text, name, false); }

Data read_stan_json(TextFile& text) { return read_json(text, "", false); }

Data read_stan_json_or_list(TextFile& text) {
  while (std::string_view(" \t\r\n").find(text.peek()) != std::string_view::npos) text.take();
  const bool is_list = text.peek() == '[';
  Data data = read_json(text, "", is_list);
  if (is_list && data.contains("")) text.fail("expected a list with one object for each chain");
  return data;
}

}  // namespace warpfrog
