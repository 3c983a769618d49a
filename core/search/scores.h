// What models learn from: scores, made from speeds. A speed is 1 / time, and 0 for a failure.

#ifndef HONE_CORE_SEARCH_SCORES_H_
#define HONE_CORE_SEARCH_SCORES_H_

#include <cstddef>
#include <optional>
#include <vector>

namespace hone {

// Finite and not negative, whatever `seconds` is.
double Speed(std::optional<double> seconds);

// A score for each speed, with mean 0 and deviation 1; all 0 if the speeds are equal. Half comes
// from its rank, which no outlier distorts, and half from SpeedScores(), which noise does not.
std::vector<double> Scores(const std::vector<double>& speeds);

// Scores on the same scale from the speeds' squares, which spends a model on the fast trials.
std::vector<double> SpeedScores(std::vector<double> speeds);

// How much of a prior belief is left after some `results`: all at first, a third after
// `fade_results`.
double PriorWeight(int results, double fade_results);

// The positions of at most `count` of `speeds`, the fastest first. If some must be left out, half
// are the very fastest and half are spread over the others.
std::vector<size_t> Representatives(const std::vector<double>& speeds, size_t count);

}  // namespace hone

#endif  // HONE_CORE_SEARCH_SCORES_H_
