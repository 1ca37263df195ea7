// The elements of an array, named as Stan prints them: `beta[2]`, `L[3,1]`.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpfrog {

// The labels of each dimension's indexes. A dimension without labels has an empty list, or none if it is
// last.
using Labels = std::vector<std::vector<std::string>>;

using LabelsByName = std::map<std::string, Labels, std::less<>>;

// For each data variable that was a column of text, what its codes from 1 stand for.
using LevelsByName = std::map<std::string, std::vector<std::string>>;

// Returns no labels for a name that is absent.
const Labels& labels_of(const LabelsByName& labels, std::string_view name);

// Indexes start at 1. Where one has a label, that stands in its place.
std::string element_name(std::string name, std::span<const int> indexes, const Labels& labels = {});

// Returns "beta" for "beta[2]".
inline std::string_view variable_of(std::string_view element) { return element.substr(0, element.find('[')); }

// The indexes of the element at `offset`, with the last one running fastest.
std::vector<int> indexes_at(std::size_t offset, std::span<const int> dims);

}  // namespace warpfrog
