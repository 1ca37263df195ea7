#include "host/formats/data/csv_data.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/formats/data/bands.hpp"
#include "host/formats/data/column_matching.hpp"
#include "host/formats/data/program_text.hpp"
#include "host/formats/text/text_file.hpp"
#include "host/support/error.hpp"
#include "host/support/option_text.hpp"

namespace warpfrog {
namespace {

bool is_coded(const Binding& binding) {
  const Term& term = binding.terms[0];
  return binding.declaration->sizes.size() == 1 && term.column && !term.column->levels.empty() && !term.level;
}

std::optional<double> count_in(const Data& data, const std::string& expression) {
  const auto found = data.find(expression);
  if (found == data.end() || found->second.values.size() != 1) return std::nullopt;
  return found->second.values[0];
}

// Taken as codes, identifiers such as 1224 to 9586 would make thousands of groups that have no data.
[[noreturn]] void refuse_identifiers(const Binding& binding, const std::set<double>& values) {
  const Declaration& variable = *binding.declaration;
  const Column& column = *binding.terms[0].column;
  throw UserError(fmt::format(
      "{0}: {1} has {2} from {3} to {4}, so most of the codes 1 to {4} would be unused. If the values are "
      "identifiers, number them with {5}. If there are {4} groups, say so with {6}",
      column.file, variable.name, counted(values.size(), "distinct value"), *values.begin(), *values.rbegin(),
      option_with("columns", fmt::format("{}=factor({})", variable.name, printable(column.name))),
      option_with("set", fmt::format("{}={}", variable.upper, *values.rbegin()))));
}

// The alphabet would put "high" before "low", and the fit would not show that its cut points mean nothing.
void require_order(const Binding& binding, const std::vector<std::string>& levels) {
  const Term& term = binding.terms[0];
  const auto is_number = [](const std::string& level) { return parse_number(level).has_value(); };
  if (term.keeps_order || std::ranges::all_of(levels, is_number) || std::ranges::all_of(levels, is_band))
    return;
  const std::string& name = binding.declaration->name;
  throw UserError(fmt::format(
      "{}: {} is the outcome of an ordered distribution, but its levels {} have no order. List them from the "
      "lowest to the highest with {}",
      term.column->file, name, listed(levels),
      option_with("columns",
                  fmt::format("{}=ordered({}:LOWEST|...|HIGHEST)", name, printable(term.column->name)))));
}

class Binder {
 public:
  Binder(const std::vector<Declaration>& declarations, LabelledData& data, const Notify& notify)
      : declarations_(declarations), data_(data), notify_(notify) {}

  void bind(const CsvSources& sources) {
    fitted_ = sources.fitted;
    program_text_ = sources.program_text;
    bindings_ = match_columns(sources, declarations_, data_.values, files_, notify_);
    for (const Binding& binding : bindings_) store(binding);
    for (const Binding& binding : bindings_) infer_sizes(*binding.declaration);
    for (const Declaration& declaration : declarations_) {
      if (std::ranges::count(sources.arrays, declaration.name) > 0) infer_sizes(declaration);
    }
    for (const Binding& binding : bindings_) infer_group_count(binding);
    for (const Declaration& declaration : declarations_) require_readable_if_sizing(declaration);
    const bool has_columns =
        std::ranges::any_of(files_, [](const CsvColumns& file) { return !file.found.empty(); });
    for (const Declaration& declaration : declarations_) {
      label(declaration);
      if (has_columns && !(fitted_ && declaration.sizes.empty())) hint_if_unbound(declaration);
    }
  }

 private:
  // Variables with one upper bound, such as the home and away teams, must share their codes.
  std::vector<std::string> shared_levels(const Binding& binding) const {
    std::vector<std::string> levels;
    bool keeps_order = true;
    const std::string& upper = binding.declaration->upper;
    for (const Binding& other : bindings_) {
      const bool shares = &other == &binding || (is_count(upper, declarations_) &&
                                                 other.declaration->upper == upper && is_coded(other));
      if (!shares) continue;
      levels.insert(levels.end(), other.terms[0].levels.begin(), other.terms[0].levels.end());
      keeps_order &= other.terms[0].keeps_order;
    }
    return ordered_levels(std::move(levels), keeps_order);
  }

  DataVariable codes(const Binding& binding) {
    const Declaration& declaration = *binding.declaration;
    const Term& term = binding.terms[0];
    if (!declaration.is_integer) {
      require_no_fault(term.column->first_text, term, declaration,
                       ". Levels become codes only in an array of int");
    }
    const std::vector<std::string> levels = shared_levels(binding);
    require_distinct(levels, term);
    const bool is_fitted = fitted_ && levels_in_fit(declaration, declarations_, fitted_->data);
    if (!is_fitted && is_ordinal_outcome(declaration.name, program_text_)) require_order(binding, levels);
    std::map<std::string_view, double> code_of_level;
    for (const std::string& level : levels)
      code_of_level.emplace(level, static_cast<double>(code_of_level.size() + 1));
    DataVariable variable{{static_cast<int>(term.column->values.size())}, {}, term.column->file};
    for (const double position : term.column->values) {
      variable.values.push_back(code_of_level.at(term.column->levels[static_cast<std::size_t>(position)]));
    }
    if (!is_fitted)
      notify_(
          fmt::format("{} has the codes 1 to {} for {}", declaration.name, levels.size(), listed(levels)));
    labels_of_size_.emplace(declaration.upper, levels);
    data_.levels[declaration.name] = levels;
    return variable;
  }

  DataVariable matrix(const Binding& binding) {
    const Declaration& declaration = *binding.declaration;
    std::vector<Predictor> predictors;
    const Column* first = nullptr;
    for (const Term& term : binding.terms) {
      for (Predictor& predictor : predictors_of(term)) predictors.push_back(std::move(predictor));
      if (term.column && !term.level) {
        for (const std::string& level : ordered_levels(term.levels, term.keeps_order))
          data_.levels[declaration.name].push_back(level);
      }
      if (!first) first = term.column;
      if (term.column && term.column->values.size() != first->values.size()) {
        throw UserError(fmt::format("{} {}: {} and {} differ in their numbers of rows",
                                    option_name("columns"), declaration.name, first->file,
                                    term.column->file));
      }
    }
    if (!first)
      throw UserError(
          fmt::format("{} {}: at least one column is needed", option_name("columns"), declaration.name));
    const std::size_t rows = first->values.size();
    DataVariable variable{{static_cast<int>(rows), static_cast<int>(predictors.size())}, {}, first->file};
    variable.values.reserve(rows * predictors.size());
    for (std::size_t row = 0; row < rows; ++row) {
      for (const Predictor& predictor : predictors) variable.values.push_back(predictor.at(row));
    }
    if (declaration.sizes.size() == 2) {
      std::vector<std::string> labels;
      for (const Predictor& predictor : predictors) labels.push_back(predictor.label);
      if (std::ranges::any_of(predictors, [](const Predictor& p) { return !p.indicator.empty(); })) {
        notify_(fmt::format("{} has the columns {}", declaration.name, listed(labels)));
        data_.labels[declaration.name] = {{}, labels};
      } else if (fitted_ && fitted_->data.levels.contains(declaration.name)) {
        throw UserError(fmt::format(
            "{} had indicators of levels in the fit, and would now have none. Bind its columns with factor()",
            declaration.name));
      }
      // Two matrices may have one size and different columns, and then neither may lend its labels.
      const auto [entry, is_new] = labels_of_size_.emplace(declaration.sizes[1], labels);
      if (!is_new && entry->second != labels) entry->second.clear();
    }
    return variable;
  }

  DataVariable build(const Binding& binding) {
    const Declaration& declaration = *binding.declaration;
    const Term& term = binding.terms[0];
    const std::size_t rank = declaration.sizes.size();
    if (rank > 2 || (rank < 2 && binding.terms.size() > 1)) {
      throw UserError(fmt::format("{} has {}, so it cannot be made from {}", declaration.name,
                                  counted(rank, "dimension"), counted(binding.terms.size(), "column")));
    }
    if (is_coded(binding)) return codes(binding);
    if (rank == 0 && term.column && !term.level) require_no_fault(term.column->first_text, term, declaration);
    DataVariable variable = matrix(binding);
    variable.dims.resize(rank);
    if (rank > 0) return variable;
    if (std::ranges::count(variable.values, variable.values[0]) != std::ssize(variable.values)) {
      throw UserError(
          fmt::format("{}: {} is declared as one number, but column {} has several different values",
                      variable.source, declaration.name, excerpt(term.request.name)));
    }
    variable.values.resize(1);
    return variable;
  }

  void store(const Binding& binding) {
    if (binding.is_explicit)
      return override_variable(data_.values, binding.declaration->name, build(binding), notify_);
    add_variable(data_.values, binding.declaration->name, build(binding));
  }

  // Gives a count its value unless it has one. The model reports variables that disagree about a size.
  void infer(const std::string& expression, double value, const DataVariable& from) {
    if (is_count(expression, declarations_))
      data_.values.emplace(expression, DataVariable{{}, {value}, from.source});
  }

  void infer_sizes(const Declaration& declaration) {
    const DataVariable& variable = data_.values.at(declaration.name);
    for (std::size_t d = 0; d < std::min(variable.dims.size(), declaration.sizes.size()); ++d)
      infer(declaration.sizes[d], variable.dims[d], variable);
  }

  // Reports an unreadable array here, since the model would otherwise complain that its size is missing.
  void require_readable_if_sizing(const Declaration& declaration) const {
    const auto found = data_.values.find(declaration.name);
    if (found == data_.values.end() || found->second.fault.empty()) return;
    const auto is_lacking = [&](const std::string& size) {
      return is_count(size, declarations_) && !known_count(size);
    };
    if (std::ranges::none_of(declaration.sizes, is_lacking)) return;
    throw UserError(
        fmt::format("{}: cannot read '{}': {}", found->second.source, declaration.name, found->second.fault));
  }

  // Infers the J of `array[N] int<upper=J> group`. For a column of numbers, J must be the size of something.
  // Otherwise it could be the number of trials of a binomial, which the column does not reveal.
  void infer_group_count(const Binding& binding) {
    const std::string& upper = binding.declaration->upper;
    if (!is_count(upper, declarations_) || !binding.declaration->is_integer || !binding.terms[0].column)
      return;
    const auto has_that_size = [&](const Declaration& other) {
      return std::ranges::any_of(other.sizes, [&](const std::string& size) { return mentions(size, upper); });
    };
    if (!is_coded(binding) && std::ranges::none_of(declarations_, has_that_size)) return;
    if (data_.values.contains(upper)) return;
    double largest = 0;
    std::set<double> codes;
    for (const Binding& other : bindings_) {
      if (other.declaration->upper != upper) continue;
      const std::vector<double>& values = data_.values.at(other.declaration->name).values;
      codes.insert(values.begin(), values.end());
      largest = std::max(
          largest, is_coded(other) ? static_cast<double>(shared_levels(other).size()) : *codes.rbegin());
    }
    if (!is_coded(binding)) {
      // New rows need not have any of the fit's groups, so those count as used.
      const double fitted = fitted_ ? count_in(fitted_->data.values, upper).value_or(0) : 0;
      if (fitted_ && fitted >= largest) return;
      const double used = fitted + static_cast<double>(std::distance(codes.upper_bound(fitted), codes.end()));
      if (2 * used < largest) refuse_identifiers(binding, codes);
      notify_(fmt::format("{} is {}, the largest value of {}. {} gives another", upper, largest,
                          binding.declaration->name, option_with("set", upper + "=N")));
    }
    infer(upper, largest, data_.values.at(binding.declaration->name));
  }

  std::optional<double> known_count(const std::string& expression) const {
    return count_in(data_.values, expression);
  }

  void label(const Declaration& declaration) {
    for (std::size_t d = 0; d < declaration.sizes.size(); ++d) {
      const auto found = labels_of_size_.find(declaration.sizes[d]);
      if (found == labels_of_size_.end() || known_count(found->first) != found->second.size()) continue;
      Labels& labels = data_.labels[declaration.name];
      labels.resize(declaration.sizes.size());
      labels[d] = found->second;
    }
  }

  // Refuses a column of new rows that is nearly named like a variable, which would keep its fitted values.
  void require_no_near_miss(const std::string& name) const {
    for (const CsvColumns& file : files_) {
      for (const std::string& column : file.names) {
        if (folded(column) != folded(name) || file.found.contains({column, false}) ||
            file.found.contains({column, true}))
          continue;
        throw UserError(fmt::format("no column is named {0}, but one is {1}. Rename it, or bind it with {2}",
                                    name, excerpt(column),
                                    option_with("columns", name + "=" + printable(column))));
      }
    }
  }

  void hint_if_unbound(const Declaration& declaration) const {
    const auto is_zero = [&](const std::string& size) { return known_count(size) == 0.0; };
    const std::string& name = declaration.name;
    if (!declaration.is_data || data_.values.contains(name) ||
        std::ranges::any_of(declaration.sizes, is_zero))
      return;
    if (fitted_ && std::ranges::count(fitted_->outcomes, name) > 0) return;
    if (fitted_) require_no_near_miss(name);
    notify_(declaration.sizes.empty()
                ? fmt::format("no column gives {0}; {1} would", name, option_with("set", name + "=VALUE"))
                : fmt::format("no column is named {0}; {1} would bind one of {2}", name,
                              option_with("columns", name + "=COLUMN"), all_column_names(files_)));
  }

  const std::vector<Declaration>& declarations_;
  LabelledData& data_;
  const Notify& notify_;
  const FittedData* fitted_ = nullptr;
  std::string_view program_text_;
  std::vector<CsvColumns> files_;
  std::vector<Binding> bindings_;
  std::map<std::string, std::vector<std::string>> labels_of_size_;
};

}  // namespace

void bind_csv(const CsvSources& sources, const std::vector<Declaration>& declarations, LabelledData& data,
              const Notify& notify) {
  Binder(declarations, data, notify).bind(sources);
}

}  // namespace warpfrog
