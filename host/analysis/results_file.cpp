#include "host/analysis/results_file.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpfrog {
namespace {

void write_observed_data(hid_t file, const DrawnModel& drawn, const std::vector<Observation>& elements) {
  const stan::Provenance& provenance = drawn.tagged().provenance;
  int next_dimension_id = 0;
  NetcdfGroup group(file, "observed_data", next_dimension_id);
  for (const stan::Provenance::Source& source : provenance.sources()) group.reserve(source.name);
  for (const stan::Provenance::Source& source : provenance.sources()) {
    const auto element = std::ranges::find(elements, source.name, &Observation::variable);
    if (element == elements.end()) continue;
    std::vector<int> origins(element_count(source.dims));
    std::iota(origins.begin(), origins.end(), source.first_origin);
    const auto dimensions =
        group.add_dimensions({}, source.name, source.dims, labels_of(drawn.labels, source.name));
    std::vector<double> values = provenance.observation(origins).values;
    // New rows may lack the data that the outcome is computed from.
    if (std::isnan(element->values[0])) std::ranges::fill(values, element->values[0]);
    hdf5::write_all(group.add_variable(source.name, hdf5::type_of<double>(), dimensions),
                    hdf5::type_of<double>(), values.data());
  }
}

}  // namespace

ArvizGroups start_results_file(const std::filesystem::path& path, const DrawnModel& drawn,
                               const Pointwise* predicted) {
  hdf5::Handle file = hdf5::create_file(path);
  hdf5::set_attribute(file, "inference_library", "warpfrog");
  hdf5::set_attribute(file, "inference_library_version", WARPFROG_VERSION);
  if (predicted != nullptr) write_observed_data(file, drawn, predicted->observations);
  file.close();
  return ArvizGroups(path);
}

}  // namespace warpfrog
