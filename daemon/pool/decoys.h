#ifndef HONE_DAEMON_POOL_DECOYS_H_
#define HONE_DAEMON_POOL_DECOYS_H_

#include <map>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "core/workload/study.h"

namespace hone {

// Decides from how the decoys fare, on one draw of the inputs after another, whether a study's
// comparison can be trusted. It tightens what the manifest leaves to Hone, and else refuses.
class DecoyTest {
 public:
  // `study` must outlive it.
  explicit DecoyTest(const Study& study);

  // Whether it needs no more draws.
  bool finished() const { return finished_; }
  // Whether it will need a second draw, however the first one goes.
  bool needs_two_draws() const;
  // As worker::Adopt's tolerance_factors.
  const std::vector<double>& factors() const { return factors_; }
  // Whether the data is from files, and such that a kernel which does nothing, or writes only
  // zeros, gives the right output. That says nothing of what a kernel does with other data.
  bool is_data_uninformative() const { return is_data_uninformative_; }

  // Takes what the worker has found in one draw. FAILED_PRECONDITION, with the key to set, if the
  // tolerance cannot reject the decoys.
  absl::Status Observe(const worker::Run& run);

 private:
  // One decoy in one buffer, over the draws in which it was not within a few ulps of right.
  struct Record {
    bool rejected = false;
    double worst = 0;  // Its largest error as a fraction of the tolerance.
  };
  using Key = std::pair<int, worker::Decoy>;

  bool CanTighten(const Key& key) const;
  bool PassesAsAWhole(worker::Decoy decoy) const;
  bool SaysNothing() const;
  absl::Status Refuse(const Key& key) const;

  const Study& study_;
  std::vector<double> factors_;
  std::map<Key, Record> records_;
  int draws_ = 0;
  bool tightened_ = false;
  bool finished_ = false;
  bool is_data_uninformative_ = false;
};

}  // namespace hone

#endif  // HONE_DAEMON_POOL_DECOYS_H_
