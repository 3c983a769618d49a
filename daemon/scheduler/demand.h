#ifndef HONE_DAEMON_SCHEDULER_DEMAND_H_
#define HONE_DAEMON_SCHEDULER_DEMAND_H_

#include <string>

#include "core/workload/study.h"
#include "daemon/tuning/answer.h"

namespace hone {

// What the scheduler needs to know of a study that is asked for. It is small enough to keep one for
// every answer, which a Study is not.
struct Demand {
  Demand(const Study& study, bool needs_check, bool needs_search);

  v1::StudySelector study;
  std::string study_key;
  // Equal for a workload's studies at nearby sizes, on devices of one model.
  std::string bucket;
  std::string workload_name;
  std::string device_name;
  int device_index = 0;
  bool needs_check = false;
  bool needs_search = false;
};

}  // namespace hone

#endif  // HONE_DAEMON_SCHEDULER_DEMAND_H_
