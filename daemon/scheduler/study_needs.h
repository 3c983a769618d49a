#ifndef HONE_DAEMON_SCHEDULER_STUDY_NEEDS_H_
#define HONE_DAEMON_SCHEDULER_STUDY_NEEDS_H_

#include <string>

#include "core/base/digest.h"
#include "core/workload/describe.h"
#include "core/workload/device_identity.h"
#include "daemon/tuning/answer.h"

namespace hone {

// The work that a study needs, and all that the scheduler must know to queue that work. Unlike a
// Study, it is small enough to keep with every cached answer.
struct StudyNeeds {
  StudyNeeds(const Study& study, bool check, bool search)
      : check(check),
        search(search),
        selector(SelectorOf(study)),
        study_key(study.key()),
        bucket(Digester()
                   .Add(study.workload().id, study.device().name(), study.device().platform(),
                        study.device().driver_version(), VariantOf(study.device()),
                        study.cache_mode(), study.objective(), BucketOf(study.sizes()))
                   .Finish()),
        workload_name(study.workload().name),
        device_name(study.device().name()),
        device_index(study.device().index()),
        pci_address(study.device().pci_address()) {}

  bool any() const { return check || search; }

  bool check;  // Whether the study's answer has yet to be checked at its sizes.
  bool search;
  v1::StudySelector selector;
  std::string study_key;
  // The same for a workload's studies at nearby sizes, on devices of one model and driver.
  std::string bucket;
  std::string workload_name;
  std::string device_name;
  int device_index;
  std::string pci_address;
};

}  // namespace hone

#endif  // HONE_DAEMON_SCHEDULER_STUDY_NEEDS_H_
