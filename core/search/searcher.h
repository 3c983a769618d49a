#ifndef HONE_CORE_SEARCH_SEARCHER_H_
#define HONE_CORE_SEARCH_SEARCHER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/space/space.h"

namespace hone {

// Decides which candidate to try next. Deterministic: the same seed and the same calls give the
// same proposals. Not thread-safe.
class Searcher {
 public:
  virtual ~Searcher() = default;

  // Returns a candidate that has not been proposed, reserved or observed, or nothing once none is
  // left. Any number of proposals may be awaiting their results.
  virtual std::optional<Candidate> Propose() = 0;

  // Notes that `candidate` is being tried although it was not proposed.
  virtual void Reserve(const Candidate& candidate) = 0;

  // Notes that another searcher, which sees the same results, has proposed `candidate`. Its result
  // counts towards Converged() as if this searcher had proposed it.
  virtual void Delegate(const Candidate& candidate) { Reserve(candidate); }

  // Records a candidate's time, or nothing if it failed. Results may come in any order and for
  // candidates that were never proposed, but at most once for each candidate.
  virtual void Observe(const Candidate& candidate, std::optional<double> seconds) = 0;

  // Notes that one run of a candidate, which was just observed, took `seconds`. This is only for a
  // run that costs more than a build, whether it passed, failed or timed out.
  virtual void NoteLongRun(const Candidate& /*candidate*/, double /*seconds*/) {}

  // Whether more trials are unlikely to find a faster candidate. Propose() works regardless.
  virtual bool Converged() const { return false; }

  // Whether the last Propose() gave nothing only because other searchers hold the remaining
  // candidates.
  virtual bool Waiting() const { return false; }
};

// A trial of another study. Its parameters and values need not occur in the space being searched.
struct PastTrial {
  std::string strategy;
  Params params;
  std::optional<double> seconds;  // Absent if the trial failed.
};

// The trials of one related study, such as at other sizes, on another device or of an earlier
// source. Times are comparable only within a study.
using PastStudy = std::vector<PastTrial>;

// The most trials of one strategy in a past study that a search learns from.
inline constexpr size_t kModelledPastTrials = 200;

enum class SearchMethod : uint8_t { kModel, kRandom, kExhaustive };

struct SearchOptions {
  SearchMethod method = SearchMethod::kModel;
  uint64_t seed = 0;
  std::vector<PastStudy> history;  // The most closely related first. Only kModel uses it.
};

// Makes a searcher over `spaces`, one for each strategy, of which some may be empty. Costly
// preparation is left to the first Propose(). Fails if an exhaustive search gets an unlisted space.
absl::StatusOr<std::unique_ptr<Searcher>> MakeSearcher(std::vector<Space> spaces,
                                                       SearchOptions options);

}  // namespace hone

#endif  // HONE_CORE_SEARCH_SEARCHER_H_
