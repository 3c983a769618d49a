#ifndef HONE_CORE_SEARCH_TRIAL_LOG_H_
#define HONE_CORE_SEARCH_TRIAL_LOG_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/space/space.h"

namespace hone {

// One strategy's trials, numbered in the order they became known.
class TrialLog {
 public:
  struct LoggedTrial {
    SpaceChoice choice;
    bool proposed = false;        // Whether the search chose it, and not its caller.
    std::optional<double> speed;  // Absent while pending.
  };

  // Adds a pending trial, unless `choice` is known. Returns its number.
  size_t Start(const SpaceChoice& choice, bool proposed);
  const LoggedTrial& Finish(const SpaceChoice& choice, double speed);

  size_t size() const { return trials_.size(); }
  const LoggedTrial& operator[](size_t number) const { return trials_[number]; }
  bool contains(const SpaceChoice& choice) const { return numbers_.contains(choice); }
  int results() const { return results_; }
  double best_speed() const { return best_speed_; }
  // Requires best_speed() > 0.
  const SpaceChoice& best_choice() const { return best_choice_; }

  // Returns the numbers of the trials most worth modelling: at most `finished` trials with results,
  // the fastest first, and then up to `latest` of the most recent others, pending or not.
  std::vector<size_t> Select(size_t finished, size_t latest) const;

 private:
  std::vector<LoggedTrial> trials_;
  absl::flat_hash_map<SpaceChoice, size_t> numbers_;
  int results_ = 0;
  double best_speed_ = 0;
  SpaceChoice best_choice_;
};

}  // namespace hone

#endif  // HONE_CORE_SEARCH_TRIAL_LOG_H_
