#include "core/diagnostics/contrast.h"

#include <cmath>

namespace sixhop {
namespace {

bool CanDivideByLast(Metric metric, std::span<const Neighbour> nearest) {
  return metric != Metric::kDot && !nearest.empty() && nearest.back().distance > 0;
}

}  // namespace

std::optional<double> RelativeContrast(Metric metric, double mean_distance,
                                       std::span<const Neighbour> nearest) {
  if (!CanDivideByLast(metric, nearest)) return std::nullopt;
  return mean_distance / nearest.back().distance;
}

std::optional<double> LocalIntrinsicDimension(Metric metric, std::span<const Neighbour> nearest) {
  if (!CanDivideByLast(metric, nearest)) return std::nullopt;
  // One logarithm of a product serves many neighbours. No ratio of floats is below 1e-84.
  constexpr double kMinProduct = 1e-200;
  const double last = nearest.back().distance;
  double log_sum = 0;
  double product = 1;
  size_t count = 0;
  for (const Neighbour& neighbour : nearest) {
    if (neighbour.distance <= 0) continue;
    ++count;
    product *= neighbour.distance / last;
    if (product >= kMinProduct) continue;
    log_sum += std::log(product);
    product = 1;
  }
  log_sum += std::log(product);
  if (log_sum == 0) return std::nullopt;
  return count / -log_sum;
}

std::optional<double> Expansion(Metric metric, std::span<const Neighbour> nearest, size_t k) {
  if (nearest.size() < 2 * k || !CanDivideByLast(metric, nearest.first(k))) return std::nullopt;
  return double{nearest[2 * k - 1].distance} / nearest[k - 1].distance;
}

}  // namespace sixhop
