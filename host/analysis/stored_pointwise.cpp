#include "host/analysis/stored_pointwise.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/formats/fit/fit.hpp"
#include "host/formats/netcdf/draws_dataset.hpp"
#include "host/formats/netcdf/read_netcdf.hpp"
#include "host/formats/text/text_file.hpp"
#include "host/support/error.hpp"
#include "host/support/option_text.hpp"
#include "models/library/value.hpp"

namespace warpfrog {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_missing(const std::string& name) {
  throw UserError(fmt::format(
      "there is no variable {} among the draws. Another tool's file must hold the pointwise log-likelihood: "
      "add log_lik to the generated quantities, or name its variable with {}",
      excerpt(name), option_name("log_lik")));
}

class NetcdfPointwise : public Pointwise {
 public:
  explicit NetcdfPointwise(const fs::path& path) : path_(path), file_(open_netcdf(path)) {}

  hid_t file() const { return file_; }

  // Returns false if the group has no draws of this name.
  bool add(const std::string& group, const std::string& name) {
    std::optional<StoredVariable> stored = open_variable(file_, group, name);
    if (!stored || stored->chains == 0) return false;
    if (!parts_.empty() && (stored->chains != chains || stored->draws != draws)) {
      throw UserError(fmt::format("{} does not have the chains and draws of its group", excerpt(name)));
    }
    chains = stored->chains;
    draws = stored->draws;
    const Variable& variable = stored->variable;
    const std::size_t size = element_count(variable.dims);
    const std::optional<StoredVariable> data = open_variable(file_, "observed_data", name);
    const std::vector<double> values = data ? numbers_of(*data, size) : std::vector<double>();
    for (std::size_t i = 0; i < size; ++i) {
      observations.push_back({variable.name, static_cast<int>(i),
                              element_name(variable.name, indexes_at(i, variable.dims), stored->labels),
                              values.empty() ? std::vector<double>() : std::vector{values[i]},
                              data && data->variable.is_integer});
    }
    parts_.push_back({std::move(stored->dataset), observations.size() - size, observations.size()});
    return true;
  }

  void compute(std::size_t first, std::size_t count, std::span<double> block) override {
    blame_file(path_, [&] {
      for (const Part& part : parts_) {
        const std::size_t from = std::max(first, part.first);
        const std::size_t past = std::min(first + count, part.past);
        if (from >= past) continue;
        read_elements(part.dataset, from - part.first, past - from, &block[(from - first) * chains * draws]);
      }
    });
  }

 private:
  struct Part {
    hdf5::Handle dataset;
    std::size_t first;  // its first index among the observations
    std::size_t past;
  };

  // Returns nothing unless the variable holds `size` numbers.
  static std::vector<double> numbers_of(const StoredVariable& data, std::size_t size) {
    if (!is_numeric(data) || data.chains > 0 || std::cmp_not_equal(element_count(data.variable.dims), size))
      return {};
    std::vector<double> values(size);
    hdf5::read_all(data.dataset, hdf5::type_of<double>(), values.data());
    return values;
  }

  fs::path path_;
  hdf5::Handle file_;
  std::vector<Part> parts_;
};

// Several variables may be parts of one likelihood, or the same one by rows and by groups.
void add_log_likelihood_group(NetcdfPointwise& source, std::vector<std::string> wanted) {
  const std::string group = "log_likelihood";
  std::vector<std::string> names = hdf5::member_names(hdf5::open(source.file(), group));
  std::erase_if(names, [&](const std::string& name) {
    const std::optional<StoredVariable> stored = open_variable(source.file(), group, name);
    return !stored || stored->chains == 0;
  });
  if (wanted.empty() && names.size() > 1 && !is_of_function(source.file())) {
    throw UserError(fmt::format("its log_likelihood group has {}. Choose with {}, once for each to include",
                                listed(names), option_name("observed")));
  }
  for (const std::string& name : wanted) {
    if (std::ranges::count(names, name) > 0) continue;
    throw UserError(fmt::format("{}: its log_likelihood group has no {}, only {}", option_name("observed"),
                                excerpt(name), listed(names)));
  }
  for (const std::string& name : names) {
    if (wanted.empty() || std::ranges::count(wanted, name) > 0) source.add(group, name);
  }
}

// The indexes in a name such as "log_lik[2,1]".
std::vector<double> indexes_in(std::string_view name) {
  std::vector<double> indexes;
  for (std::size_t at = name.find('['); at < name.size() - 1;) {
    const std::size_t end = std::min(name.find_first_of(",]", at + 1), name.size());
    indexes.push_back(parse_number(name.substr(at + 1, end - at - 1)).value_or(0));
    at = end;
  }
  return indexes;
}

class FitPointwise : public Pointwise {
 public:
  FitPointwise(Fit fit, const std::string& name) : values_(std::move(fit.run.values)) {
    chains = fit.run.chains;
    draws = fit.run.draws;
    struct Element {
      std::vector<double> indexes;
      std::string name;
      std::size_t position;
    };
    std::vector<Element> elements;
    std::size_t position = 0;
    for (const Variable& variable : fit.run.variables) {
      for (const std::string& element : element_names(variable)) {
        if (variable_of(element) == name) elements.push_back({indexes_in(element), element, position});
        ++position;
      }
    }
    if (elements.empty()) refuse_missing(name);
    // CmdStan's columns have the first index running fastest, and data order has the last.
    std::ranges::stable_sort(elements, {}, &Element::indexes);
    for (Element& element : elements) {
      observations.push_back({name, static_cast<int>(positions_.size()), std::move(element.name)});
      positions_.push_back(element.position);
    }
  }

  void compute(std::size_t first, std::size_t count, std::span<double> block) override {
    const std::size_t size = chains * draws;
    for (std::size_t i = 0, end = 0; i < count; i = end) {
      for (++end; end < count && positions_[first + end] == positions_[first + end - 1] + 1;) ++end;
      values_.columns(positions_[first + i], end - i).read(&block[i * size], {size, draws, 1});
    }
  }

 private:
  DrawTable values_;
  std::vector<std::size_t> positions_;  // of each observation among the elements of `values_`
};

}  // namespace

std::unique_ptr<Pointwise> stored_log_likelihood(const std::vector<fs::path>& files,
                                                 const StoredNames& names) {
  const std::string name = names.log_lik.empty() ? "log_lik" : names.log_lik;
  const auto refuse_observed = [&] {
    if (names.observed.empty()) return;
    throw UserError(
        fmt::format("{} cannot choose among the elements of {}", option_name("observed"), excerpt(name)));
  };
  if (files.size() != 1 || !is_netcdf(files[0])) {
    Fit fit = read_fits(files);
    std::unique_ptr<Pointwise> source;
    blame_file(files[0], [&] { source = std::make_unique<FitPointwise>(std::move(fit), name); });
    refuse_observed();
    return source;
  }
  std::unique_ptr<NetcdfPointwise> source;
  blame_file(files[0], [&] {
    source = std::make_unique<NetcdfPointwise>(files[0]);
    if (names.log_lik.empty() && hdf5::has_member(source->file(), "log_likelihood")) {
      return add_log_likelihood_group(*source, names.observed);
    }
    if (!source->add("posterior", name) && !source->add("log_likelihood", name)) {
      if (!names.log_lik.empty() || !is_of_function(source->file())) refuse_missing(name);
      throw UserError(
          "its model is a C++ function, and it holds no log-likelihood. Call `observe` in the function, and "
          "save "
          "the fit with {.log_likelihood = true}");
    }
    refuse_observed();
  });
  return source;
}

std::unique_ptr<Pointwise> stored_predictive(const fs::path& file,
                                             const std::vector<Observation>& observations) {
  std::unique_ptr<NetcdfPointwise> source;
  blame_file(file, [&] {
    source = std::make_unique<NetcdfPointwise>(file);
    if (is_of_function(source->file()) && !hdf5::has_member(source->file(), "posterior_predictive"))
      throw UserError("its model is a C++ function, so there are no predictive draws");
    for (const Observation& observation : observations) {
      if (observation.index > 0 || source->add("posterior_predictive", observation.variable)) continue;
      throw UserError(
          fmt::format("it has no {} in a posterior_predictive group", excerpt(observation.variable)));
    }
  });
  return source;
}

}  // namespace warpfrog
