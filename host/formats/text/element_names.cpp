#include "host/formats/text/element_names.hpp"

namespace warpfrog {

const Labels& labels_of(const LabelsByName& labels, std::string_view name) {
  static const Labels none;
  const auto found = labels.find(name);
  return found == labels.end() ? none : found->second;
}

std::string element_name(std::string name, std::span<const int> indexes, const Labels& labels) {
  for (std::size_t d = 0; d < indexes.size(); ++d) {
    name += d == 0 ? '[' : ',';
    name += d < labels.size() && !labels[d].empty() ? labels[d][indexes[d] - 1] : std::to_string(indexes[d]);
  }
  return indexes.empty() ? name : name + ']';
}

std::vector<int> indexes_at(std::size_t offset, std::span<const int> dims) {
  std::vector<int> indexes(dims.size());
  for (std::size_t d = dims.size(); d-- > 0; offset /= dims[d])
    indexes[d] = static_cast<int>(offset % dims[d]) + 1;
  return indexes;
}

}  // namespace warpfrog
