// Turns times into the scores that models learn from. A speed is 1 / time, and 0 for a failure.

#ifndef HONE_CORE_SEARCH_SCORES_H_
#define HONE_CORE_SEARCH_SCORES_H_

#include <cstddef>
#include <optional>
#include <vector>

namespace hone {

// Returns a speed that is finite and not negative, whatever `seconds` is.
double Speed(std::optional<double> seconds);

// Returns a score for each speed, with mean 0 and deviation 1, or all 0 if the speeds are equal.
// Half of a score comes from its rank, which resists outliers, and half from SpeedScores(), which
// resists noise.
std::vector<double> Scores(const std::vector<double>& speeds);

// Returns scores on the same scale from the squared speeds, which focuses a model on fast trials.
std::vector<double> SpeedScores(std::vector<double> speeds);

// Returns the weight left to a prior after `results`: 1 at first, and a third after `fade_results`.
double PriorWeight(int results, double fade_results);

// Returns the positions of at most `count` of `speeds`, the fastest first. If some must be left
// out, half of those returned are the very fastest, and half are spread over the others.
std::vector<size_t> Representatives(const std::vector<double>& speeds, size_t count);

}  // namespace hone

#endif  // HONE_CORE_SEARCH_SCORES_H_
