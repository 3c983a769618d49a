#ifndef HONE_DAEMON_TUNING_CALLER_CHANGE_H_
#define HONE_DAEMON_TUNING_CALLER_CHANGE_H_

#include "daemon/tuning/trial_recorder.h"

namespace hone {

// Brings the stored trials up to date, if the study's caller has other data or functions than they
// were checked with.
//
// The winner is verified again, and the others are checked and timed again, the fastest first. That
// ends after two seconds, unless the winner has failed or changed its speed, or the options ask for
// a least number of samples. A job that will try no candidates also retries the rejected ones here.
absl::Status RefreshForNewCaller(TrialRecorder& recorder);

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_CALLER_CHANGE_H_
