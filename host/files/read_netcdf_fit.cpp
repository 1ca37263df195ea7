#include <fmt/core.h>
#include <hdf5_hl.h>

#include <algorithm>
#include <sstream>

#include "host/files/fit.hpp"
#include "host/files/hdf5.hpp"
#include "host/files/text_file.hpp"
#include "models/error.hpp"
#include "models/library/value.hpp"

namespace warpfrog {
namespace {

struct Dimension {
  std::string name;
  std::vector<std::string> labels;
};

Dimension dimension_of(hid_t dataset, unsigned index) {
  hid_t scale = H5I_INVALID_HID;
  const auto keep_first = [](hid_t, unsigned, hid_t found, void* kept) {
    *static_cast<hid_t*>(kept) = found;
    return H5Iinc_ref(found);
  };
  if (H5DSget_num_scales(dataset, index) <= 0) return {};
  hdf5::checked(H5DSiterate_scales(dataset, index, nullptr, keep_first, &scale));
  const hdf5::Handle handle(scale);
  std::string path(hdf5::checked(H5Iget_name(handle, nullptr, 0)), '\0');
  H5Iget_name(handle, path.data(), path.size() + 1);
  Dimension dimension{path.substr(path.rfind('/') + 1), hdf5::read_strings(handle)};
  for (std::string& label : dimension.labels) label = printable(label);
  return dimension;
}

Variable::Role role_of(hid_t dataset) {
  const std::optional<std::string> block = hdf5::text_attribute(dataset, "stan_block");
  for (const auto role : {Variable::Role::transformed_parameter, Variable::Role::generated_quantity}) {
    if (block == stan_block(role)) return role;
  }
  return Variable::Role::parameter;
}

void append_draws(hid_t dataset, std::size_t elements, SampleResult& run) {
  const std::size_t total = run.chains * run.draws;
  const std::size_t start = run.values.size();
  run.values.resize(start + elements * total);
  std::vector<double> rows(run.draws * elements);
  for (std::size_t chain = 0; chain < run.chains && !rows.empty(); ++chain) {
    hdf5::read_rows(dataset, chain, 1, rows.data());
    for (std::size_t e = 0; e < elements; ++e) {
      double* draws = &run.values[start + e * total + chain * run.draws];
      for (std::size_t draw = 0; draw < run.draws; ++draw) draws[draw] = rows[draw * elements + e];
    }
  }
}

// Passes over coordinates, and whatever else does not vary by draw.
void read_variable(hid_t dataset, const std::string& name, Fit& fit) {
  if (H5Iget_type(dataset) != H5I_DATASET || H5DSis_scale(dataset) > 0) return;
  const std::vector<hsize_t> shape = hdf5::shape_of(dataset);
  std::vector<Dimension> dimensions;
  for (unsigned d = 0; d < shape.size(); ++d) dimensions.push_back(dimension_of(dataset, d));
  if (std::ranges::count(dimensions, "draw", &Dimension::name) == 0) return;
  if (shape.size() < 2 || dimensions[0].name != "chain" || dimensions[1].name != "draw" ||
      shape[0] != fit.run.chains || shape[1] != fit.run.draws) {
    throw UserError(fmt::format("the dimensions of {} do not start with chain and draw", excerpt(name)));
  }
  const Variable& variable = fit.run.variables.emplace_back(
      Variable{printable(hdf5::text_attribute(dataset, "stan_name").value_or(name)),
               {shape.begin() + 2, shape.end()},
               role_of(dataset),
               H5Tget_class(hdf5::Handle(H5Dget_type(dataset))) == H5T_INTEGER});
  Labels& labels = fit.labels[variable.name];
  for (std::size_t d = 2; d < shape.size(); ++d) {
    labels.push_back(dimensions[d].labels.size() == shape[d] ? dimensions[d].labels : Labels::value_type());
  }
  append_draws(dataset, element_count(variable.dims), fit.run);
}

void read_posterior(hid_t file, Fit& fit) {
  if (!hdf5::has_member(file, "posterior")) throw UserError("it has no posterior group, so it is not a fit");
  const hdf5::Handle group = hdf5::open(file, "posterior");
  const auto length = [&](const std::string& name) {
    const auto shape =
        hdf5::has_member(group, name) ? hdf5::shape_of(hdf5::open(group, name)) : std::vector<hsize_t>();
    if (shape.size() != 1 || shape[0] == 0)
      throw UserError("its posterior has no dimension " + name + ", or no draws");
    return shape[0];
  };
  fit.run.chains = length("chain");
  fit.run.draws = length("draw");
  for (const std::string& name : hdf5::member_names(group)) read_variable(hdf5::open(group, name), name, fit);
}

void read_sample_stats(hid_t file, SampleResult& run) {
  if (!hdf5::has_member(file, "sample_stats")) return;
  const hdf5::Handle group = hdf5::open(file, "sample_stats");
  for_each_sample_stat(run.stats,
                       [&]<class Number>(const char* name, const char*, std::vector<Number>& values) {
                         if (!hdf5::has_member(group, name)) return;
                         const hdf5::Handle dataset = hdf5::open(group, name);
                         if (hdf5::shape_of(dataset) != std::vector<hsize_t>{run.chains, run.draws}) return;
                         values.resize(run.chains * run.draws);
                         hdf5::read_all(dataset, hdf5::type_of<Number>(), values.data());
                       });
}

void read_attributes(hid_t file, Fit& fit) {
  const auto count = [&](const char* name) {
    return static_cast<std::size_t>(std::max(0.0, hdf5::number_attribute(file, name).value_or(0)));
  };
  SampleResult& run = fit.run;
  fit.max_depth = static_cast<int>(count("max_depth"));
  fit.seed = static_cast<std::uint32_t>(count("seed"));
  // ArviZ keeps the attributes when it saves some of the draws, but they then speak of another sample.
  if (count("warpfrog_format") == 0 || count("chains") != run.chains || count("draws") != run.draws) return;
  run.warmup = count("warmup");
  run.superchains = count("superchains");
  run.verdict.converged = count("converged") != 0;
  std::istringstream warnings(hdf5::text_attribute(file, "warnings").value_or(""));
  for (std::string warning; std::getline(warnings, warning);)
    run.verdict.warnings.push_back(printable(warning));
  fit.has_verdict = true;
}

}  // namespace

Fit read_netcdf_fit(const std::filesystem::path& path) {
  try {
    const hdf5::Handle file = hdf5::open_file(path);
    const double format = hdf5::number_attribute(file, "warpfrog_format").value_or(0);
    if (format > fit_format_version) {
      throw UserError(
          fmt::format("its format is version {}, and this warpfrog reads up to version {}. Use a newer one",
                      format, fit_format_version));
    }
    Fit fit;
    read_posterior(file, fit);
    read_sample_stats(file, fit.run);
    read_attributes(file, fit);
    return fit;
  } catch (const UserError& error) {
    throw UserError(fmt::format("{}: {}", path.string(), error.what()));
  } catch (const hdf5::Error& error) {
    throw UserError(
        fmt::format("{} is damaged, or is not a NetCDF-4 file of draws: {}", path.string(), error.what()));
  }
}

}  // namespace warpfrog
