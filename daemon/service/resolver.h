#ifndef HONE_DAEMON_SERVICE_RESOLVER_H_
#define HONE_DAEMON_SERVICE_RESOLVER_H_

#include <memory>

#include "core/base/status.h"
#include "core/workload/describe.h"
#include "daemon/service/catalog.h"
#include "daemon/service/device_list.h"

namespace hone {

// Turns a request's selector into a study. Safe from any thread.
struct Resolver {
  Catalog& catalog;
  DeviceList& devices;

  absl::StatusOr<std::shared_ptr<const Study>> Find(const v1::StudySelector& selector) const {
    HONE_ASSIGN_OR_RETURN(const v1::GetDeviceResponse device, devices.Select(selector.device()));
    return catalog.FindStudy(selector, device.device());
  }

  // Also sets the reply's `study` and `notices`.
  template <typename Reply>
  absl::StatusOr<std::shared_ptr<const Study>> Find(const v1::StudySelector& selector,
                                                    Reply& reply) const {
    HONE_ASSIGN_OR_RETURN(const v1::GetDeviceResponse device, devices.Select(selector.device()));
    HONE_ASSIGN_OR_RETURN(std::shared_ptr<const Study> study,
                          catalog.FindStudy(selector, device.device()));
    *reply.mutable_study() = Describe(*study);
    *reply.mutable_notices() = device.notices();
    for (const std::string& notice : study->workload().notices) reply.add_notices(notice);
    if (const std::string& name = study->workload().name; catalog.HidesBuiltIn(study->workload())) {
      reply.add_notices(absl::StrCat("a manifest named ", name,
                                     " hides the built-in one; rename it, and run `hone forget ",
                                     name, "`"));
    }
    return study;
  }
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_RESOLVER_H_
