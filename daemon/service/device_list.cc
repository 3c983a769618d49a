#include "daemon/service/device_list.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "core/base/status.h"
#include "core/workload/scope.h"

namespace hone {
namespace {

bool Matches(const v1::Device& device, const std::string& selector) {
  const std::string wanted = absl::AsciiStrToLower(selector);
  if (wanted == "gpu" || wanted == "cpu") return wanted == DeviceTypeName(device.type());
  // A longer number is part of a name, as in "4090".
  if (int index = 0; wanted.size() <= 2 && absl::SimpleAtoi(wanted, &index)) {
    return index == device.index();
  }
  return absl::StrContains(absl::AsciiStrToLower(device.name()), wanted);
}

}  // namespace

absl::StatusOr<v1::ListDevicesResponse> DeviceList::List() {
  const MutexLock discovering(discovery_mutex_);
  if (v1::ListDevicesResponse known = Known(); !known.devices().empty()) return known;
  HONE_ASSIGN_OR_RETURN(v1::ListDevicesResponse found, discover_());
  const MutexLock lock(mutex_);
  return known_ = std::move(found);
}

v1::ListDevicesResponse DeviceList::Known() {
  const MutexLock lock(mutex_);
  return known_;
}

absl::StatusOr<v1::GetDeviceResponse> DeviceList::Select(const std::string& selector) {
  HONE_ASSIGN_OR_RETURN(const v1::ListDevicesResponse list, List());
  const auto& devices = list.devices();
  if (devices.empty()) return absl::FailedPreconditionError(absl::StrJoin(list.notices(), "\n"));
  const auto found = std::ranges::find_if(devices, [&](const v1::Device& device) {
    return Matches(device, selector.empty() ? "gpu" : selector);
  });
  v1::GetDeviceResponse response;
  if (found != devices.end()) {
    *response.mutable_device() = *found;
    return response;
  }
  if (selector.empty()) {
    *response.mutable_device() = devices[0];
    response.add_notices(absl::StrCat("there is no GPU, so this uses the ",
                                      absl::AsciiStrToUpper(DeviceTypeName(devices[0].type())),
                                      ": ", devices[0].name()));
    response.mutable_notices()->MergeFrom(list.notices());
    return response;
  }
  std::string message = absl::StrCat("no device matches \"", selector, "\"; there are:");
  for (const v1::Device& device : devices) {
    absl::StrAppend(&message, "\n  ", device.index(), " ", DeviceTypeName(device.type()), " ",
                    device.name());
  }
  for (const std::string& notice : list.notices()) absl::StrAppend(&message, "\n", notice);
  return absl::NotFoundError(message);
}

}  // namespace hone
