// What models learn from: scores, made from speeds. A speed is 1 / time, and 0 for a failure.

#ifndef HONE_DAEMON_SEARCH_SCORES_H_
#define HONE_DAEMON_SEARCH_SCORES_H_

#include <cstddef>
#include <optional>
#include <vector>

namespace hone {

// Finite and not negative, whatever `seconds` is.
double Speed(std::optional<double> seconds);

// Shifts and scales `values` to mean 0 and deviation 1. Equal values all become 0.
void Standardize(std::vector<double>& values);

// A standardized score for each speed that depends on its rank alone, so that no outlier distorts a
// model. The steps between ranks widen towards the fastest, where the order matters most.
std::vector<double> RankScores(const std::vector<double>& speeds);

// The positions of at most `count` of `speeds`, the fastest first. If some must be left out, half
// are the very fastest and half are spread over the others.
std::vector<size_t> Representatives(const std::vector<double>& speeds, size_t count);

}  // namespace hone

#endif  // HONE_DAEMON_SEARCH_SCORES_H_
