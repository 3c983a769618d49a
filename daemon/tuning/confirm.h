#ifndef HONE_DAEMON_TUNING_CONFIRM_H_
#define HONE_DAEMON_TUNING_CONFIRM_H_

#include "absl/status/statusor.h"
#include "daemon/tuning/trial_recorder.h"

namespace hone {

// The elimination takes at most about this many samples for each contender that enters it.
inline constexpr int kEliminationSamplesPerContender = 100;

// Chooses the winner among the recorder's trials. No build may be running.
//
// An elimination narrows the trials near the best down to a few finalists. In the final, those are
// timed together with the incumbent and the default candidate in as many shuffled rounds as time
// allows. Only these rounds decide, so earlier luck counts for nothing. If the winner then fails
// its verification, the next is chosen.
//
// A tie goes to `incumbent`, which is the last winner, or else to `preferred`, or else to the
// default candidate. Both may be null. Without `may_take_unspent`, the elimination keeps to its own
// budget whatever the options allow.
absl::StatusOr<v1::Promotion> Confirm(TrialRecorder& recorder, Trial* incumbent, Trial* preferred,
                                      bool may_take_unspent);

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_CONFIRM_H_
