// A few variables' draws in one system's memory, with the scratch space that their statistics need.
#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "diagnostics/split_chains.hpp"
#include "diagnostics/summary.hpp"
#include "diagnostics/systems/system.hpp"

namespace warpfrog::diagnostics {

// One variable's draws are stored [draw][half][chain], followed by the middle draws of chains of odd length,
// which split statistics leave out. So a lag is the same offset for every half-chain, and neighbouring
// threads or vector lanes read neighbouring numbers whether the chains are many or few.
struct Shape {
  Index chains;
  Index draws;

  static Shape of(const DrawsView& view) { return {view.chains, view.draws}; }

  WF_TARGET Index size() const { return chains * draws; }
  WF_TARGET Index halves() const { return 2 * chains; }
  WF_TARGET Index half_length() const { return draws / 2; }
  WF_TARGET Index split_size() const { return halves() * half_length(); }

  // Which draw is stored in a row of `chains` numbers.
  WF_TARGET Index draw_in(Index row) const {
    if (row == 2 * half_length()) return half_length();
    return row / 2 + row % 2 * (draws - half_length());
  }
};

// The range, quantiles and standardisation of one variable's draws.
struct Landmarks {
  double min;
  double q5;
  double median;
  double q95;
  double max;
  double centre;
  double scale;  // a power of two that keeps fourth moments from overflow and underflow

  WF_TARGET double standardize(double x) const { return (x - centre) * scale; }
};

template <class System>
struct Batch {
  template <class T>
  using Vector = typename System::template Vector<T>;

  System system;
  Shape shape{};
  Index variables = 0;
  Index walkers = 0;
  std::unique_ptr<Batch> ensembles;  // has one chain for each ensemble of walkers

  // These vectors are in the system's memory, with one segment for each variable.
  Vector<double> values;  // NaNs are replaced, so that they cannot upset a sort
  Vector<double> sorted;
  Vector<double> series;
  Vector<double> column_sums;
  Vector<double> sums;
  Vector<double> grand_means;
  Vector<u32> order;
  Vector<u32> folded_order;
  Vector<u32> unfinished;
  Vector<Least> least;
  Vector<Landmarks> landmarks;
  Vector<double> spectrum;  // scratch for the Fourier transform of one variable
  Vector<double> twiddles;

  struct {
    std::vector<double> nan_counts;
    std::vector<double> sums;
    std::vector<u32> unfinished;
    std::vector<Least> least;
    std::vector<Landmarks> landmarks;
    std::vector<SplitChains> split;
  } host;
};

template <class T, class Vector>
const T* upload(const std::vector<T>& from, Vector& to) {
  scratch(to, from.size());
  copy_to_system(from.data(), from.size(), to);
  return raw(to);
}

template <class Vector, class T>
const std::vector<T>& download(const Vector& from, Index size, std::vector<T>& to) {
  to.resize(size);
  copy_to_host(from, size, to.data());
  return to;
}

// Returns the sum over each segment, on the host. The next call overwrites the result.
template <class System, class F>
const std::vector<double>& sums(Batch<System>& batch, Index segments, Index length, F term) {
  batch.system.sum(segments, length, term, scratch(batch.sums, segments));
  return download(batch.sums, segments, batch.host.sums);
}

// Copies a view of the batch's shape into the order that `Shape` describes.
template <class System, class Vector>
double* arrange(Batch<System>& batch, DrawsView view, Vector& to) {
  const Shape shape = batch.shape;
  const Index variables = batch.variables;
  const Index size = shape.size();
  double* const values = scratch(to, variables * size);
  const auto copy = [=] WF_TARGET(Index v, Index row, Index chain) {
    values[v * size + row * shape.chains + chain] =
        view.data[v * view.variable_stride + chain * view.chain_stride +
                  shape.draw_in(row) * view.draw_stride];
  };
  if (variables == 1 || view.variable_stride > view.chain_stride) {
    batch.system.for_each({variables, shape.draws, shape.chains}, copy);
    return values;
  }
  // A draw's variables lie side by side. One thread takes the 64 bytes that a GPU's memory delivers together,
  // and neighbouring threads still write neighbouring numbers.
  constexpr Index group_size = 8;
  const Extent groups{(variables + group_size - 1) / group_size, shape.draws, shape.chains};
  batch.system.for_each(groups, [=] WF_TARGET(Index group, Index row, Index chain) {
    for (Index v = group * group_size; v < (group + 1) * group_size && v < variables; ++v)
      copy(v, row, chain);
  });
  return values;
}

template <class System>
void load(Batch<System>& batch, DrawsView view) {
  batch.shape = Shape::of(view);
  const Index variables = batch.variables = view.variables;
  batch.walkers = view.walkers;
  const Index size = batch.shape.size();
  double* const values = arrange(batch, view, batch.values);
  batch.host.nan_counts = sums(batch, variables, size, [=] WF_TARGET(Index v, Index i) {
    return std::isnan(values[v * size + i]) ? 1.0 : 0.0;
  });
  const std::vector<double>& nan_counts = batch.host.nan_counts;
  if (*std::max_element(nan_counts.begin(), nan_counts.end()) == 0) return;
  batch.system.for_each({1, 1, variables * size}, [=] WF_TARGET(Index, Index, Index i) {
    if (std::isnan(values[i])) values[i] = 0;
  });
}

}  // namespace warpfrog::diagnostics
