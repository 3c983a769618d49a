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
        may_join_range(HasRanges(study) && !study.lacks_data() &&
                       !study.workload().holds_constants),
        needs_caller(study.workload().caller.has_value()),
        selector(SelectorOf(study)),
        study_key(study.key()),
        range_key(Digester()
                      .Add(study.workload().id, study.device().name(), study.device().platform(),
                           study.device().driver_version(), VariantOf(study.device()),
                           study.cache_mode(), study.objective())
                      .Finish()),
        workload_name(study.workload().name),
        device_name(study.device().name()),
        device_index(study.device().index()),
        pci_address(study.device().pci_address()) {}

  StudyNeeds(const Study& study, const Answer& answer)
      : StudyNeeds(study, answer.to_check.has_value(), answer.needs_search) {
    range = answer.needs_range;
    may_be_tuned = !study.lacks_data();
    is_selected = answer.best.provenance() == v1::PROVENANCE_SELECTED;
    is_trusted = answer.best.checked_in_range();
    runs_untuned = answer.runs_untuned;
    blocks_clients = !answer.best.checked() && !answer.stand_in;
    if (is_selected || answer.best.provenance() == v1::PROVENANCE_NEIGHBOR)
      tuning_rate = kRateIfClose;
    if (answer.runs_untuned) tuning_rate = kRateIfUntuned;
  }

  bool any() const { return check || search || range; }

  // A plan that is untuned wastes most of its time for as long as the application runs, and one
  // that was tuned at other sizes wastes a little.
  static constexpr double kRateIfUntuned = 4;
  static constexpr double kRateIfClose = 0.5;

  bool check;  // Whether the study's answer has yet to be checked at its sizes.
  bool search;
  bool may_join_range;
  bool needs_caller;
  bool may_be_tuned = true;
  bool range = false;  // Whether the portfolio has yet to be extended to these sizes.
  bool is_selected = false;
  bool is_trusted = false;    // Whether clients that trust ranges run the answer before its check.
  bool runs_untuned = false;  // Whether other clients run the reference or the default meanwhile.
  bool blocks_clients = false;  // Whether clients have nothing to run until the check is done.
  // The seconds of tuning that each second of running the present plan is worth.
  double tuning_rate = 0;
  v1::StudySelector selector;
  std::string study_key;
  // The same for a workload's studies at all sizes, on devices of one model and driver.
  std::string range_key;
  std::string workload_name;
  std::string device_name;
  int device_index;
  std::string pci_address;
};

}  // namespace hone

#endif  // HONE_DAEMON_SCHEDULER_STUDY_NEEDS_H_
