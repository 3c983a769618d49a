#ifndef HONE_DAEMON_STORE_RELEASED_SCORE_H_
#define HONE_DAEMON_STORE_RELEASED_SCORE_H_

#include "hone/v1/study.pb.h"

namespace hone {

// Converts a score from an archive or a fleet message of version 0.1.0. That release gave every
// score in seconds, and so gave an energy as the time in which 100 W use it.
inline double FromReleasedScore(v1::Objective objective, double seconds) {
  return objective == v1::OBJECTIVE_ENERGY ? 100 * seconds : seconds;
}

}  // namespace hone

#endif  // HONE_DAEMON_STORE_RELEASED_SCORE_H_
