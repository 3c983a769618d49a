#include "daemon/pool/sharing_sensor.h"

namespace hone {
namespace {

constexpr absl::Duration kReadingInterval = absl::Milliseconds(200);
constexpr absl::Duration kReadingTimeout = absl::Seconds(10);
constexpr absl::Duration kClientMemory = absl::Seconds(10);
constexpr size_t kMostClients = 1024;

}  // namespace

void RecentClients::Note(int process_id) {
  const MutexLock lock(mutex_);
  const absl::Duration now = SteadyClock();
  std::erase_if(last_heard_, [&](const auto& entry) { return now - entry.second > kClientMemory; });
  if (last_heard_.size() < kMostClients || last_heard_.contains(process_id))
    last_heard_[process_id] = now;
}

std::set<int> RecentClients::ProcessIds() {
  const MutexLock lock(mutex_);
  std::set<int> recent;
  for (const auto& [process_id, time] : last_heard_) {
    if (SteadyClock() - time <= kClientMemory) recent.insert(process_id);
  }
  return recent;
}

bool HasBusyOtherProcess(const std::vector<worker::DeviceUser>& listed,
                         const std::set<int>& workers, const std::set<int>& clients) {
  std::set<int> unlisted_workers = workers;
  std::set<int> unlisted_clients = clients;
  size_t unknown = 0;
  size_t busy = 0;
  for (const worker::DeviceUser& process : listed) {
    const int id = process.process_id();
    if (unlisted_workers.erase(id) + unlisted_clients.erase(id) > 0) continue;
    ++unknown;
    if (process.busy()) ++busy;
  }
  return unknown > unlisted_workers.size() + unlisted_clients.size() &&
         busy > unlisted_clients.size();
}

SharingSensor::SharingSensor(const WorkerSettings& settings, const v1::Device& device,
                             std::function<std::set<int>()> workers, RecentClients& clients)
    : workers_(std::move(workers)), clients_(clients), has_reading_(device.vendor() != "nvidia") {
  if (has_reading_) return;
  thread_ = std::jthread([this, settings, device](const std::stop_token& stop) {
    Worker worker(settings, std::nullopt);
    if (worker.Start(stop).ok()) Watch(worker, device, stop);
    const MutexLock lock(mutex_);
    has_reading_ = true;
    shared_.reset();
    changed_.notify_all();
  });
}

void SharingSensor::Watch(Worker& worker, const v1::Device& device, const std::stop_token& stop) {
  worker::Request request;
  *request.mutable_list_device_users() = device;
  // A worker that has just ended may stay listed for a moment.
  std::set<int> earlier;
  while (true) {
    std::set<int> ours = workers_();
    const absl::StatusOr<worker::Reply> reply = worker.Call(
        request,
        {.activity = "listing the device's users", .timeout = kReadingTimeout, .stop = stop});
    if (!reply.ok() || reply->status() != v1::TRIAL_STATUS_OK) return;
    ours.merge(workers_());
    ours.merge(std::exchange(earlier, ours));
    const bool shared = HasBusyOtherProcess(
        {reply->device_users().device_users().begin(), reply->device_users().device_users().end()},
        ours, clients_.ProcessIds());
    MutexLock lock(mutex_);
    has_reading_ = true;
    shared_ = shared;
    changed_.notify_all();
    changed_.wait_for(lock, stop, absl::ToChronoNanoseconds(kReadingInterval),
                      [] { return false; });
  }
}

std::optional<bool> SharingSensor::IsShared() {
  MutexLock lock(mutex_);
  while (!has_reading_) changed_.wait(lock);
  return shared_;
}

}  // namespace hone
