#ifndef HONE_DAEMON_TUNING_PROPOSER_H_
#define HONE_DAEMON_TUNING_PROPOSER_H_

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "core/search/searcher.h"

namespace hone {

// Runs a searcher on a thread of its own, so that the device never waits while the searcher
// computes. Used from one thread.
class Proposer {
 public:
  explicit Proposer(std::unique_ptr<Searcher> searcher);

  // What a trial has shown, as the Searcher takes it.
  struct Observation {
    Candidate candidate;
    std::optional<double> score;
    std::optional<absl::Duration> long_run;
  };
  void Observe(const Observation& observation);

  // Takes up to `count` proposals that are ready, and has the searcher work on the rest. Waits
  // until there are `least`, or until the searcher has none to give. If `least` equals `count`, the
  // proposals do not depend on the timing of the threads.
  std::vector<Candidate> Take(int count, int least);

  // Whether the searcher had converged when it made its last proposal, and no result has gained
  // since.
  bool Converged();
  // Whether Take() will never give another candidate.
  bool Exhausted();

 private:
  void Work(const std::stop_token& stop);

  std::unique_ptr<Searcher> searcher_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<Observation> observations_;
  std::vector<Candidate> ready_;
  int wanted_ = 0;
  bool exhausted_ = false;
  bool waiting_ = false;  // Whether the searcher has had to wait since the last Take().
  bool converged_ = false;
  std::map<int, double> best_scores_;  // By strategy.
  bool has_unread_gain_ = false;       // Whether `observations_` holds one.
  std::jthread thread_;
};

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_PROPOSER_H_
