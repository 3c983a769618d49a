// Made-up spaces and timings for the searchers' tests.

#ifndef HONE_TESTS_CORE_SEARCH_SYNTHETIC_H_
#define HONE_TESTS_CORE_SEARCH_SYNTHETIC_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/search/searcher.h"
#include "core/space/space.h"

namespace hone {

// Each parameter is a name and an expression that lists its values.
Space MakeSpace(const std::vector<std::pair<std::string, std::string>>& parameters,
                const std::vector<std::string>& constraints = {}, const std::string& name = "s");

// Returns a space with the parameters p0, p1 and so on, each with the values 1 to 10.
Space Grid(int dimensions, const std::vector<std::string>& constraints = {},
           const std::string& name = "s");

// Returns a smooth time, which has its minimum of 1 where every position is `centre`.
double Bowl(const SpaceChoice& choice, int centre = 2);

using TimingFunction = std::function<std::optional<double>(const Candidate&)>;

// A searcher and the record of what it tried.
struct Search {
  explicit Search(std::vector<Space> spaces, SearchOptions options = {});

  // Tries up to `trials` more candidates, `in_flight` at a time, oldest first.
  Search& Run(const TimingFunction& timing, int trials, int in_flight = 1);
  int TrialsOf(int strategy) const;

  std::unique_ptr<Searcher> searcher;
  std::vector<Candidate> tried;
  double best;
  std::optional<int> converged_after;
};

inline std::optional<double> BowlTiming(const Candidate& candidate) {
  return Bowl(candidate.choice);
}

}  // namespace hone

#endif  // HONE_TESTS_CORE_SEARCH_SYNTHETIC_H_
