#include "models/stan/observed/density_calls.hpp"

#include <algorithm>

#include "models/library/checks.hpp"
#include "models/library/distributions/univariate.hpp"
#include "models/library/elementwise.hpp"
#include "models/library/linear_algebra.hpp"

namespace warpfrog::stan {
namespace {

using Form = DensityCall::Form;
using Rows = DensityCall::Rows;

constexpr std::pair<std::string_view, Form> suffixes[] = {{"_lpdf", Form::density},
                                                          {"_lpmf", Form::density},
                                                          {"_lcdf", Form::lower_tail},
                                                          {"_lccdf", Form::upper_tail}};

Rows rows_of(std::string_view family) {
  if (family == "wiener" || std::ranges::count(univariates(), family, &Univariate::name) > 0) {
    return Rows::elements;
  }
  if (family.starts_with("categorical")) return Rows::outcomes;
  if (family.starts_with("ordered_")) return Rows::ordinal;
  const bool has_vectors =
      family.starts_with("multi_normal") || family.starts_with("multi_student_t") || family == "dirichlet";
  return has_vectors ? Rows::vectors : Rows::none;
}

Callee base_of_regression(const DensityCall& density) {
  const Type real{Kind::real}, integer{Kind::integer}, vector{Kind::vector};
  std::vector<Type> types = {integer, real};
  if (density.family == "normal") types = {real, real, real};
  if (density.family == "binomial_logit") types = {integer, integer, real};
  if (density.family == "neg_binomial_2_log") types = {integer, real, real};
  if (density.family == "ordered_logistic") types = {integer, real, vector};
  if (density.family == "categorical_logit") types = {integer, vector};
  const std::string name = density.family + (density.family == "normal" ? "_lpdf" : "_lpmf");
  return {nullptr, Library::standard().find(name, types).value().implementation};
}

// Returns an array with the logits for each row of predictors, or one vector that serves all rows.
Value category_logits(const Value& products, const Value& intercepts) {
  require_same_size("the number of intercepts", intercepts.size(), "the number of categories",
                    products.cols());
  std::vector<Real> logits;
  for (int i = 0; i < products.rows(); ++i) {
    for (int k = 0; k < products.cols(); ++k) logits.push_back(products(i, k) + intercepts[k]);
  }
  if (products.kind() != Kind::matrix) return Value::vector(std::move(logits));
  return {Kind::vector, {products.rows(), products.cols()}, std::move(logits)};
}

// The arguments of the distribution that a regression is built on.
std::vector<Value> base_arguments(const DensityCall& density, std::span<const Value> x) {
  if (density.rows == Rows::ordinal) return {x[0], multiply(x[1], x[2]), x[3]};
  if (density.rows == Rows::outcomes) return {x[0], category_logits(multiply(x[1], x[3]), x[2])};
  const int first = density.family == "binomial_logit" ? 2 : 1;
  std::vector<Value> arguments(x.begin(), x.begin() + first);
  arguments.push_back(
      map(multiply(x[first], x[first + 2]), x[first + 1], [](Real a, Real b) { return a + b; }));
  arguments.insert(arguments.end(), x.begin() + first + 3, x.end());
  return arguments;
}

bool has_rows(Rows rows, std::size_t position, const Value& argument) {
  if (rows == Rows::none || argument.is_scalar()) return false;
  return rows == Rows::elements || (rows == Rows::ordinal && position == 1) || argument.array_rank() > 0;
}

}  // namespace

std::optional<DensityCall> as_density_call(const Expression& call, std::string_view text) {
  if (call.op != Op::call || call.operands.empty()) return {};
  const std::string_view name = call.name;
  const bool is_users = call.callee.function != nullptr;
  // The old suffix `_log` means a density only after `~`, where the source does not spell it out.
  if (is_users && name.ends_with("_log") && !text.substr(call.place).starts_with(name)) {
    return DensityCall{Form::density, call.name.substr(0, name.rfind('_')), call.callee, Rows::none, &call};
  }
  std::optional<DensityCall> density = as_density_call(name, call.callee);
  if (density) density->call = &call;
  return density;
}

std::optional<DensityCall> as_density_call(std::string_view name, Callee callee) {
  const bool is_users = callee.function != nullptr;
  for (const auto& [suffix, form] : suffixes) {
    if (!name.ends_with(suffix)) continue;
    std::string family(name.substr(0, name.size() - suffix.size()));
    const bool is_regression = !is_users && family.ends_with("_glm");
    if (is_regression) family = family == "normal_id_glm" ? "normal" : family.substr(0, family.rfind('_'));
    DensityCall density{form,    family,       callee, is_users ? Rows::none : rows_of(family),
                        nullptr, is_regression};
    if (is_regression) density.callee = base_of_regression(density);
    return density;
  }
  return {};
}

std::vector<std::vector<Value>> split_rows(const DensityCall& density, std::span<const Value> arguments) {
  const std::vector<Value> whole = density.is_regression ? base_arguments(density, arguments)
                                                         : std::vector(arguments.begin(), arguments.end());
  std::optional<int> count;
  for (std::size_t k = 0; k < whole.size(); ++k) {
    if (!has_rows(density.rows, k, whole[k])) continue;
    if (count) require_same_size("one argument", *count, "another", whole[k].dims()[0]);
    count = whole[k].dims()[0];
  }
  std::vector<std::vector<Value>> rows(count.value_or(1), whole);
  for (std::size_t k = 0; k < whole.size(); ++k) {
    for (int i = 0; has_rows(density.rows, k, whole[k]) && i < *count; ++i) {
      rows[i][k] = whole[k].array_rank() > 0 ? whole[k].entry(i) : Value(whole[k][i]);
    }
  }
  return rows;
}

Callee find_callee(const Tree* tree, const std::string& name, std::span<const Value> arguments) {
  std::vector<Type> types;
  for (const Value& argument : arguments) types.push_back(argument.type());
  for (const Function& function :
       tree != nullptr ? std::span(tree->functions) : std::span<const Function>()) {
    if (function.name == name && function.body && function.result &&
        std::ranges::equal(types, function.parameters, promotes, {}, &Function::Parameter::type)) {
      return {&function};
    }
  }
  const std::optional<Library::Match> match = Library::standard().find(name, types);
  return {nullptr, match ? match->implementation : nullptr};
}

}  // namespace warpfrog::stan
