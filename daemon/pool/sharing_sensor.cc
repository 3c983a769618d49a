#include "daemon/pool/sharing_sensor.h"

namespace hone {
namespace {

constexpr absl::Duration kReadingInterval = absl::Milliseconds(200);
constexpr absl::Duration kReadingTimeout = absl::Seconds(10);

}  // namespace

SharingSensor::SharingSensor(const WorkerSettings& settings, const v1::Device& device,
                             std::function<std::set<int>()> workers, Clients& clients)
    : workers_(std::move(workers)), clients_(clients), has_reading_(device.vendor() != "nvidia") {
  if (has_reading_) return;
  thread_ = std::jthread([this, settings, device](const std::stop_token& stop) {
    Worker worker(settings, std::nullopt);
    if (worker.Start(stop).ok()) Watch(worker, device, stop);
    const std::scoped_lock lock(mutex_);
    has_reading_ = true;
    shared_.reset();
    changed_.notify_all();
  });
}

void SharingSensor::Watch(Worker& worker, const v1::Device& device, const std::stop_token& stop) {
  worker::Request request;
  *request.mutable_list_tenants() = device;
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
    const bool shared =
        HasBusyStranger({reply->tenants().tenants().begin(), reply->tenants().tenants().end()},
                        ours, clients_.Recent());
    std::unique_lock lock(mutex_);
    has_reading_ = true;
    shared_ = shared;
    changed_.notify_all();
    changed_.wait_for(lock, stop, absl::ToChronoNanoseconds(kReadingInterval),
                      [] { return false; });
  }
}

std::optional<bool> SharingSensor::Shared() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return has_reading_; });
  return shared_;
}

}  // namespace hone
