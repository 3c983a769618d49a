#include "daemon/pool/worker_device_provider.h"

#include <algorithm>

#include "daemon/pool/caller_data.h"

namespace hone {
namespace {

// Each builder holds a context on a GPU, and a core of a CPU, that the application may need.
constexpr int kBackgroundGpuBuilders = 2;
constexpr int kBackgroundCpuBuilders = 1;

}  // namespace

WorkerDeviceProvider::WorkerDeviceProvider(WorkerSettings settings, v1::Device device,
                                           int builder_count, RecentClients& clients,
                                           Callers& callers)
    : settings_(std::move(settings)),
      device_(std::move(device)),
      builder_count_(builder_count),
      callers_(callers),
      sensor_(settings_, device_, [this] { return ProcessIds(); }, clients) {}

std::unique_ptr<JobDevice> WorkerDeviceProvider::Open(const Study& study, const JobOptions& options,
                                                      bool few_workers, std::stop_token stop) {
  const int few =
      device_.type() == v1::DEVICE_TYPE_CPU ? kBackgroundCpuBuilders : kBackgroundGpuBuilders;
  const int count = few_workers ? std::min(few, builder_count_) : builder_count_;
  const MutexLock lock(mutex_);
  if (workers_ == nullptr) workers_ = std::make_unique<DeviceWorkers>(settings_, device_, count);
  if (workers_->builders->size() != count) workers_->builders.emplace(settings_, device_, count);
  std::unique_ptr<CheckData> data;
  if (const Workload& workload = study.workload(); workload.caller) {
    data = std::make_unique<CallerData>(study, callers_.Find(workload.id, options.caller_id), stop);
  }
  return std::make_unique<WorkerDevice>(*workers_, study, options.timeout, std::move(stop),
                                        std::move(data));
}

void WorkerDeviceProvider::Release() {
  const MutexLock lock(mutex_);
  workers_.reset();
}

std::set<int> WorkerDeviceProvider::ProcessIds() {
  const MutexLock lock(mutex_);
  if (workers_ == nullptr) return {};
  std::set<int> ids = workers_->builders->ProcessIds();
  ids.merge(workers_->sanitized_workers.ProcessIds());
  if (const std::optional<int> id = workers_->timing_worker.DeviceUserId()) ids.insert(*id);
  return ids;
}

}  // namespace hone
