#include "host/formats/data/column_matching.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/formats/text/text_file.hpp"
#include "host/support/error.hpp"
#include "host/support/option_text.hpp"

namespace warpfrog {
namespace {

class Matcher {
 public:
  Matcher(const std::vector<Declaration>& declarations, const Data& given, std::vector<CsvColumns>& files,
          const Notify& notify)
      : declarations_(declarations), given_(given), files_(files), notify_(notify) {}

  std::vector<Binding> match(const CsvSources& sources) {
    plan(sources);
    if (sources.fitted) {
      for (Binding& binding : bindings_)
        recall_levels(binding.terms, *binding.declaration, declarations_, sources.fitted->data);
    }
    const ColumnRequests requests = column_requests();
    for (const auto& path : sources.files) files_.push_back(read_csv_columns(path, requests, notify_));
    for (const Table& table : sources.tables) files_.push_back(read_table_columns(table, requests));
    for (Binding& binding : bindings_) find_columns(binding);
    std::erase_if(bindings_,
                  [](const Binding& binding) { return !binding.is_explicit && !binding.terms[0].column; });
    return std::move(bindings_);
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
           (variable.sizes.size() <= 1 && !is_count(variable.name, declarations_) &&
            !given_.contains(variable.name) && std::ranges::count_if(declarations_, is_namesake) == 1);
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
        if (!term.fixed_levels.empty()) adopt_fixed_levels(term);
      } else if (binding.is_explicit) {
        throw UserError(fmt::format("{} {}: there is no column {}. The columns are {}",
                                    option_name("columns"), binding.declaration->name,
                                    excerpt(term.request.name), all_column_names(files_)));
      }
    }
  }

  const std::vector<Declaration>& declarations_;
  const Data& given_;
  std::vector<CsvColumns>& files_;
  const Notify& notify_;
  std::vector<Binding> bindings_;
};

}  // namespace

std::vector<Binding> match_columns(const CsvSources& sources, const std::vector<Declaration>& declarations,
                                   const Data& given, std::vector<CsvColumns>& files, const Notify& notify) {
  return Matcher(declarations, given, files, notify).match(sources);
}

bool is_count(const std::string& expression, const std::vector<Declaration>& declarations) {
  const auto found = std::ranges::find(declarations, expression, &Declaration::name);
  return found != declarations.end() && found->is_data && found->is_integer && found->sizes.empty();
}

std::string all_column_names(const std::vector<CsvColumns>& files) {
  std::vector<std::string> names;
  for (const CsvColumns& file : files) names.insert(names.end(), file.names.begin(), file.names.end());
  std::erase(names, "");
  return listed(names);
}

void require_no_fault(const Column::Fault& fault, const Term& term, const Declaration& variable,
                      std::string_view advice) {
  if (fault.row == 0) return;
  const std::string line = fault.line > 0 ? fmt::format(", line {}", fault.line) : "";
  throw UserError(fmt::format("{}{}: the value for {}[{}] in column {} {}{}", term.column->file, line,
                              variable.name, fault.row, excerpt(term.column->name), fault.complaint, advice));
}

}  // namespace warpfrog
