#include "daemon/scheduler/demand.h"

#include "core/base/digest.h"
#include "core/workload/describe.h"
#include "core/workload/device_identity.h"

namespace hone {

Demand::Demand(const Study& study, bool needs_check, bool needs_search)
    : study(SelectorOf(study)),
      study_key(study.key()),
      bucket(Digester()
                 .Add(study.workload().id, study.device().name(), study.device().platform(),
                      VariantOf(study.device()), study.cache_mode(), study.objective(),
                      BucketOf(study.sizes()))
                 .Finish()),
      workload_name(study.workload().name),
      device_name(study.device().name()),
      device_index(study.device().index()),
      needs_check(needs_check),
      needs_search(needs_search) {}

}  // namespace hone
