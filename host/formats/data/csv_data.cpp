#include "host/formats/data/csv_data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "host/formats/data/csv_terms.hpp"
#include "host/formats/text/text_file.hpp"
#include "host/support/error.hpp"
#include "host/support/option_text.hpp"

namespace warpfrog {
namespace {

struct Binding {
  const Declaration* declaration;
  std::vector<Term> terms;
  bool is_explicit;
};

bool mentions(std::string_view expression, std::string_view name) {
  const auto is_in_word = [&](std::size_t at) {
    return at < expression.size() &&
           (std::isalnum(static_cast<unsigned char>(expression[at])) || expression[at] == '_');
  };
  for (std::size_t at = 0; (at = expression.find(name, at)) != std::string_view::npos; ++at) {
    if (!is_in_word(at - 1) && !is_in_word(at + name.size())) return true;
  }
  return false;
}

void require_no_fault(const Column::Fault& fault, const Term& term, const Declaration& variable,
                      std::string_view advice = "") {
  if (fault.row == 0) return;
  const std::string line = fault.line > 0 ? fmt::format(", line {}", fault.line) : "";
  throw UserError(fmt::format("{}{}: the value for {}[{}] in column {} {}{}", term.column->file, line,
                              variable.name, fault.row, excerpt(term.column->name), fault.complaint, advice));
}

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

class Binder {
 public:
  Binder(const std::vector<Declaration>& declarations, LabelledData& data, const Notify& notify)
      : declarations_(declarations), data_(data), notify_(notify) {}

  void bind(const CsvSources& sources) {
    fitted_ = sources.fitted;
    plan(sources);
    if (fitted_) {
      for (Binding& binding : bindings_)
        recall_levels(binding.terms, *binding.declaration, declarations_, fitted_->data);
    }
    const ColumnRequests requests = column_requests();
    for (const auto& path : sources.files) files_.push_back(read_csv_columns(path, requests, notify_));
    for (const Table& table : sources.tables) files_.push_back(read_table_columns(table, requests));
    for (Binding& binding : bindings_) find_columns(binding);
    std::erase_if(bindings_,
                  [](const Binding& binding) { return !binding.is_explicit && !binding.terms[0].column; });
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
  void plan(const CsvSources& sources) {
    std::vector<std::string> names(sources.files.begin(), sources.files.end());
    for (const Table& table : sources.tables) names.push_back(table.name);
    for (const Declaration& declaration : declarations_) {
      if (!declaration.is_data || std::ranges::count(sources.already_set, declaration.name) > 0) continue;
      const auto recipe = sources.recipes.find(declaration.name);
      const bool is_explicit = recipe != sources.recipes.end();
      bindings_.push_back(
          {&declaration,
           is_explicit ? parse_recipe(recipe->second, names) : std::vector{Term{{declaration.name}}},
           is_explicit});
    }
  }

  // A column named n or x is seldom the size N or the matrix X, so those need their exact names. So does a
  // variable that another file has given.
  bool accepts_any_case(const Binding& binding) const {
    const Declaration& variable = *binding.declaration;
    const auto is_namesake = [&](const Declaration& other) {
      return other.is_data && folded(other.name) == folded(variable.name);
    };
    return binding.is_explicit ||
           (variable.sizes.size() <= 1 && !is_count(variable.name) && !data_.values.contains(variable.name) &&
            std::ranges::count_if(declarations_, is_namesake) == 1);
  }

  ColumnRequests column_requests() const {
    ColumnRequests requests;
    std::set<std::string> exact;
    for (const Binding& binding : bindings_) {
      for (const Term& term : binding.terms) {
        if (term.is_intercept) continue;
        requests.columns.insert(term.request);
        (accepts_any_case(binding) ? requests.any_case : exact).insert(term.request.name);
      }
    }
    // A column that --columns gives to one variable is not guessed to be another as well.
    std::erase_if(requests.any_case, [&](const std::string& name) {
      return exact.contains(name) || std::ranges::any_of(requests.columns, [&](const ColumnRequest& other) {
               return other.name != name && folded(other.name) == folded(name);
             });
    });
    return requests;
  }

  std::string all_column_names() const {
    std::vector<std::string> names;
    for (const CsvColumns& file : files_) names.insert(names.end(), file.names.begin(), file.names.end());
    std::erase(names, "");
    return listed(names);
  }

  void find_columns(Binding& binding) const {
    for (Term& term : binding.terms) {
      if (term.is_intercept) continue;
      const bool has_exact_name = std::ranges::any_of(files_, [&](const CsvColumns& file) {
        return std::ranges::count(file.names, term.request.name) > 0;
      });
      for (const CsvColumns& file : files_) {
        const auto found = file.found.find(term.request);
        if (found == file.found.end()) continue;
        if (has_exact_name && term.file.empty() && found->second.name != term.request.name) continue;
        term.levels.insert(term.levels.end(), found->second.levels.begin(), found->second.levels.end());
        term.keeps_order &= found->second.keeps_order;
        if (!term.file.empty() && term.file != found->second.file) continue;
        if (term.column) {
          throw UserError(fmt::format(
              "{0} and {1} both have a column {2}. {3} chooses the file", term.column->file,
              found->second.file, excerpt(term.request.name),
              option_with("columns",
                          fmt::format("{}={}:COLUMN", binding.declaration->name, term.column->file))));
        }
        term.column = &found->second;
      }
      if (term.column) {
        if (term.column->name != term.request.name && !binding.is_explicit)
          notify_(fmt::format("{} is the column {}", binding.declaration->name, excerpt(term.column->name)));
        require_no_fault(term.column->fault, term, *binding.declaration);
        if (!term.fitted_levels.empty()) adopt_fitted_levels(term);
      } else if (binding.is_explicit) {
        throw UserError(fmt::format("{} {}: there is no column {}. The columns are {}",
                                    option_name("columns"), binding.declaration->name,
                                    excerpt(term.request.name), all_column_names()));
      }
    }
  }

  // Variables with one upper bound, such as the home and away teams, must share their codes.
  std::vector<std::string> shared_levels(const Binding& binding) const {
    std::vector<std::string> levels;
    bool keeps_order = true;
    const std::string& upper = binding.declaration->upper;
    for (const Binding& other : bindings_) {
      const bool shares =
          &other == &binding || (is_count(upper) && other.declaration->upper == upper && is_coded(other));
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
    std::map<std::string_view, double> code_of_level;
    for (const std::string& level : levels)
      code_of_level.emplace(level, static_cast<double>(code_of_level.size() + 1));
    DataVariable variable{{static_cast<int>(term.column->values.size())}, {}, term.column->file};
    for (const double position : term.column->values) {
      variable.values.push_back(code_of_level.at(term.column->levels[static_cast<std::size_t>(position)]));
    }
    if (!fitted_ || !levels_in_fit(declaration, declarations_, fitted_->data))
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

  // Whether `expression` is just the name of an integer in the data block.
  bool is_count(const std::string& expression) const {
    const auto found = std::ranges::find(declarations_, expression, &Declaration::name);
    return found != declarations_.end() && found->is_data && found->is_integer && found->sizes.empty();
  }

  // Gives a count its value unless it has one. The model reports variables that disagree about a size.
  void infer(const std::string& expression, double value, const DataVariable& from) {
    if (is_count(expression)) data_.values.emplace(expression, DataVariable{{}, {value}, from.source});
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
    const auto is_lacking = [&](const std::string& size) { return is_count(size) && !known_count(size); };
    if (std::ranges::none_of(declaration.sizes, is_lacking)) return;
    throw UserError(
        fmt::format("{}: cannot read '{}': {}", found->second.source, declaration.name, found->second.fault));
  }

  // Infers the J of `array[N] int<upper=J> group`. For a column of numbers, J must be the size of something.
  // Otherwise it could be the number of trials of a binomial, which the column does not reveal.
  void infer_group_count(const Binding& binding) {
    const std::string& upper = binding.declaration->upper;
    if (!is_count(upper) || !binding.declaration->is_integer || !binding.terms[0].column) return;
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
                              option_with("columns", name + "=COLUMN"), all_column_names()));
  }

  const std::vector<Declaration>& declarations_;
  LabelledData& data_;
  const Notify& notify_;
  const FittedData* fitted_ = nullptr;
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
