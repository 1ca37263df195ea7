// All autocovariances of a series at once, for chains so sticky that one pass for each lag is too slow.
#pragma once

#include <cmath>
#include <numbers>
#include <vector>

#include "diagnostics/batch/batch.hpp"

namespace warpfrog::diagnostics {

WF_FUNCTION Index reverse_bits(Index i, Index length) {
  Index reversed = 0;
  for (Index bit = 1; bit < length; bit *= 2, i /= 2) reversed = 2 * reversed + i % 2;
  return reversed;
}

// Transforms each column of `data`, indexed [time][real, imaginary][column], by decimation in frequency. Rows
// come out in bit-reversed order.
template <class System>
void fourier_transform(Batch<System>& batch, double* data, Index length, Index columns) {
  if (batch.twiddles.size() != length) {
    std::vector<double> twiddles(length);
    for (Index k = 0; k < length; k += 2) {
      const double angle = -std::numbers::pi * static_cast<double>(k) / static_cast<double>(length);
      twiddles[k] = std::cos(angle);
      twiddles[k + 1] = std::sin(angle);
    }
    upload(twiddles, batch.twiddles);
  }
  const double* const twiddles = raw(batch.twiddles);
  for (Index span = length / 2; span > 0; span /= 2) {
    const Index groups = length / (2 * span);
    batch.system.for_each({groups, span, columns}, [=] WF_TARGET(Index group, Index k, Index column) {
      double* const a = data + (2 * group * span + k) * 2 * columns + column;
      double* const b = a + span * 2 * columns;
      const double* const twiddle = twiddles + 2 * k * groups;
      const double real = a[0] - b[0];
      const double imaginary = a[columns] - b[columns];
      a[0] += b[0];
      a[columns] += b[columns];
      b[0] = real * twiddle[0] - imaginary * twiddle[1];
      b[columns] = real * twiddle[1] + imaginary * twiddle[0];
    });
  }
}

// Returns, for each lag, the products of one centred series summed over draws and half-chains. A chain's
// halves serve as real and imaginary parts: the real part of that autocovariance is the sum of theirs.
template <class System>
const std::vector<double>& all_lagged_products(Batch<System>& batch, const double* series) {
  const Shape shape = batch.shape;
  Index length = 2;
  while (length < 2 * shape.half_length()) length *= 2;
  double* const data = scratch(batch.spectrum, length * shape.halves());
  double* const result = scratch(batch.sums, length);

  batch.system.for_each({1, 1, length * shape.halves()}, [=] WF_TARGET(Index, Index, Index i) {
    data[i] = i < shape.split_size() ? series[i] : 0;
  });
  fourier_transform(batch, data, length, shape.chains);
  const auto power = [=] WF_TARGET(Index, Index column, Index frequency) {
    const double part = data[frequency * shape.halves() + column];
    return part * part;
  };
  batch.system.sum_columns({1, shape.halves(), length}, power, result);

  // The power is real, so a second forward transform has the same real part as the inverse.
  batch.system.for_each({1, 1, length}, [=] WF_TARGET(Index, Index, Index frequency) {
    data[2 * frequency] = result[reverse_bits(frequency, length)] / static_cast<double>(length);
    data[2 * frequency + 1] = 0;
  });
  fourier_transform(batch, data, length, 1);
  batch.system.for_each({1, 1, shape.half_length()}, [=] WF_TARGET(Index, Index, Index lag) {
    result[lag] = data[2 * reverse_bits(lag, length)];
  });
  return download(batch.sums, shape.half_length(), batch.host.sums);
}

}  // namespace warpfrog::diagnostics
