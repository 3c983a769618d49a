#include "runtime/combined_backend.h"

#include <algorithm>
#include <future>

#include "core/workload/language.h"

namespace hone::runtime {
namespace {

class CombinedBackend : public Backend {
 public:
  explicit CombinedBackend(std::map<v1::Language, std::unique_ptr<Backend>> backends)
      : backends_(std::move(backends)) {}

  FoundDevices List() override {
    // Each driver takes a while to start, so they do that side by side.
    std::vector<std::future<FoundDevices>> lists;
    for (const auto& [language, backend] : backends_) {
      lists.push_back(std::async(lists.empty() ? std::launch::deferred : std::launch::async,
                                 &Backend::List, backend.get()));
    }
    FoundDevices all;
    for (std::future<FoundDevices>& list : lists) {
      FoundDevices found = list.get();
      for (v1::Device& device : found.devices) {
        // Jobs take turns by this address, so one card must not have two spellings of it.
        const auto twin = std::ranges::find(all.devices, device.uuid(), &v1::Device::uuid);
        if (!device.uuid().empty() && twin != all.devices.end() && !twin->pci_address().empty())
          device.set_pci_address(twin->pci_address());
        device.set_index(static_cast<int32_t>(all.devices.size()));
        all.devices.push_back(std::move(device));
      }
      all.notices.insert(all.notices.end(), found.notices.begin(), found.notices.end());
      all.unavailable.merge(found.unavailable);
    }
    return all;
  }

  void LoadDriver(const v1::Device& device) override { BackendOf(device).LoadDriver(device); }

  absl::StatusOr<std::unique_ptr<Device>> Open(const v1::Device& wanted) override {
    return BackendOf(wanted).Open(wanted);
  }

  v1::Binary CompileFor(const v1::Device& device, const v1::Plan& plan) override {
    return BackendOf(device).CompileFor(device, plan);
  }

  std::vector<v1::Diagnosis> Diagnose() override {
    std::vector<v1::Diagnosis> all;
    for (const auto& [language, backend] : backends_)
      std::ranges::move(backend->Diagnose(), std::back_inserter(all));
    return all;
  }

 private:
  Backend& BackendOf(const v1::Device& device) const {
    return *backends_.at(LanguageOf(device.language()).id);
  }

  const std::map<v1::Language, std::unique_ptr<Backend>> backends_;
};

}  // namespace

std::unique_ptr<Backend> Combine(std::map<v1::Language, std::unique_ptr<Backend>> backends) {
  return std::make_unique<CombinedBackend>(std::move(backends));
}

}  // namespace hone::runtime
