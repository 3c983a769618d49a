#include "daemon/service/device_list.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "core/base/status.h"
#include "core/workload/language.h"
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

// The device through which the card of `device` runs this language, or null.
const v1::Device* TwinOf(const v1::Device& device, v1::Language language,
                         const v1::ListDevicesResponse& list) {
  if (Runs(device, language)) return &device;
  for (const v1::Device& other : list.devices()) {
    const bool is_same_card =
        device.uuid().empty() || other.uuid().empty()
            ? !device.pci_address().empty() && device.pci_address() == other.pci_address()
            : device.uuid() == other.uuid();
    if (is_same_card && Runs(other, language)) return &other;
  }
  return nullptr;
}

absl::Status NoDeviceError(const Language& language, const v1::ListDevicesResponse& list) {
  const auto reason = list.unavailable().find(language.name);
  if (reason == list.unavailable().end())
    return FailedPrecondition(absl::StrJoin(list.notices(), "\n"));
  return FailedPrecondition("no device runs ", language.title, ". ", reason->second,
                            ". Then run `hone stop`, and try again");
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

absl::StatusOr<v1::GetDeviceResponse> DeviceList::Select(const std::string& selector,
                                                         v1::Language language) {
  HONE_ASSIGN_OR_RETURN(const v1::ListDevicesResponse list, List());
  const auto& devices = list.devices();
  const auto first = std::ranges::find_if(
      devices, [&](const v1::Device& device) { return Runs(device, language); });
  if (first == devices.end()) return NoDeviceError(LanguageOf(language), list);
  v1::GetDeviceResponse response;
  bool has_match = false;
  for (const v1::Device& device : devices) {
    if (!Matches(device, selector.empty() ? "gpu" : selector)) continue;
    has_match = true;
    if (const v1::Device* twin = TwinOf(device, language, list)) {
      *response.mutable_device() = *twin;
      return response;
    }
  }
  if (selector.empty()) {
    *response.mutable_device() = *first;
    response.add_notices(absl::StrCat(
        "there is no GPU", has_match ? absl::StrCat(" that runs ", LanguageOf(language).title) : "",
        ", so this uses the ", absl::AsciiStrToUpper(DeviceTypeName(first->type())), ": ",
        first->name()));
    response.mutable_notices()->MergeFrom(list.notices());
    return response;
  }
  std::string message = absl::StrCat(
      "no device ", has_match ? absl::StrCat("that runs ", LanguageOf(language).title, " ") : "",
      "matches \"", selector, "\"; there are:");
  for (const v1::Device& device : devices) {
    absl::StrAppend(&message, "\n  ", device.index(), " ", DeviceTypeName(device.type()), " ",
                    device.name(),
                    Runs(device, v1::LANGUAGE_OPENCL) ? "" : ", for " + device.platform());
  }
  for (const std::string& notice : list.notices()) absl::StrAppend(&message, "\n", notice);
  return absl::NotFoundError(message);
}

}  // namespace hone
