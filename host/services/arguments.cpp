// Converts the values that a front end gives into the fields of a job.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <sstream>

#include "host/formats/text/text_file.hpp"
#include "host/services/request.hpp"
#include "host/support/error.hpp"

namespace warpfrog {
namespace {

void parse(const std::string&, const std::string& text, std::string& field) { field = text; }
void parse(const std::string&, const std::string& text, std::filesystem::path& field) { field = text; }

void parse(const std::string& id, const std::string& text, double& field) {
  field = parse_number(text).value_or(NAN);
  if (!std::isfinite(field))
    throw UserError(fmt::format("{} needs a number, not {}", option_name(id), excerpt(text)));
}

void parse(const std::string& id, const std::string& text, bool& field) {
  const std::optional<double> truth = parse_logical(text);
  if (!truth) throw UserError(fmt::format("{} is true or false, not {}", option_name(id), excerpt(text)));
  field = *truth != 0;
}

// Only a seed may be too large for an int.
template <std::integral Whole>
void parse(const std::string& id, const std::string& text, Whole& field) {
  constexpr double largest =
      std::numeric_limits<std::conditional_t<sizeof(Whole) == sizeof(int), Whole, int>>::max();
  double number = 0;
  parse(id, text, number);
  if (number != std::floor(number) || number < 0 || number > largest)
    throw UserError(
        fmt::format("{} needs a whole number from 0 to {:.0f}, not {}", option_name(id), largest, text));
  field = static_cast<Whole>(number);
}

template <class Value>
void parse(const std::string& id, const std::string& text, std::optional<Value>& field) {
  parse(id, text, field.emplace());
}

template <class Value>
void parse(const std::string& id, const std::string& text, std::vector<Value>& field) {
  parse(id, text, field.emplace_back());
}

template <class Value>
void parse_list(const std::string& id, const std::string& text, std::vector<Value>& field) {
  std::istringstream list(text);
  for (std::string item; std::getline(list, item, ',');) {
    if (!item.empty()) parse(id, item, field);
  }
}

// Units are powers of 1024, as for Slurm and Docker. Those two disagree on a small number without a unit, so
// such a number is refused.
double parse_size(const std::string& id, const std::string& text) {
  const std::string size = lower_case(trimmed(text));
  const std::size_t end = std::min(size.find_first_of("kmgt"), size.size());
  const std::string_view unit = std::string_view(size).substr(end);
  const double number = parse_number(trimmed(size.substr(0, end))).value_or(0);
  const bool has_unit =
      unit.size() == 1 || (!unit.empty() && (unit.substr(1) == "b" || unit.substr(1) == "ib"));
  if (!(has_unit ? number > 0 : unit.empty() && number >= 1e6))
    throw UserError(option_name(id) + " needs a size with a unit, such as 500M or 2G, not " + excerpt(text));
  return has_unit ? std::ldexp(number, 10 * static_cast<int>(std::string_view(" kmgt").find(unit[0])))
                  : number;
}

}  // namespace

std::string Argument::text(const std::string& id) const {
  if (const auto* const truth = std::get_if<bool>(&value)) return fmt::format("{}", *truth);
  if (const auto* const number = std::get_if<double>(&value)) return fmt::format("{}", *number);
  if (const auto* const words = std::get_if<std::string>(&value)) return *words;
  if (const auto* const fit = std::get_if<std::shared_ptr<MemoryFit>>(&value)) return (*fit)->path();
  throw UserError(option_name(id) + " does not take a program, arrays or a table");
}

void Request::set(const std::string& id, Argument argument) {
  const Option& chosen = option(id);
  if (!given_.insert(id).second && !chosen.is_repeatable())
    throw UserError(option_name(id) + " takes one value");
  if (const auto* const fit = std::get_if<std::shared_ptr<MemoryFit>>(&argument.value)) held_.push_back(*fit);
  if (id == "fit") fits_.emplace_back(argument.text(id));
  std::visit(
      [&]<class Kind>(const Kind& field) {
        if constexpr (std::is_same_v<Kind, Option::Input>) {
          field.take(argument);
        } else if constexpr (std::is_same_v<Kind, Option::Bytes>) {
          *field.count = parse_size(id, argument.text(id));
        } else if constexpr (std::is_same_v<Kind, Option::Names>) {
          parse_list(id, argument.text(id), *field.list);
        } else if constexpr (std::is_same_v<Kind, std::vector<double>*>) {
          parse_list(id, argument.text(id), *field);
        } else {
          parse(id, argument.text(id), *field);
        }
      },
      chosen.field);
}

}  // namespace warpfrog
