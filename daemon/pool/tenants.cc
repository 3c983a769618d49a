#include "daemon/pool/tenants.h"

#include "daemon/pool/worker.h"

namespace hone {

void Clients::Note(int process_id) {
  const std::scoped_lock lock(mutex_);
  const absl::Duration now = SteadyClock();
  std::erase_if(last_heard_, [&](const auto& entry) { return now - entry.second > kMemory; });
  if (last_heard_.size() < kMost || last_heard_.contains(process_id)) last_heard_[process_id] = now;
}

std::set<int> Clients::Recent() {
  const std::scoped_lock lock(mutex_);
  std::set<int> recent;
  for (const auto& [process_id, time] : last_heard_) {
    if (SteadyClock() - time <= kMemory) recent.insert(process_id);
  }
  return recent;
}

bool HasBusyStranger(const std::vector<worker::Tenant>& tenants, const std::set<int>& workers,
                     const std::set<int>& clients) {
  std::set<int> unlisted_workers = workers;
  std::set<int> unlisted_clients = clients;
  size_t unknown = 0;
  size_t busy = 0;
  for (const worker::Tenant& tenant : tenants) {
    const int id = tenant.process_id();
    if (unlisted_workers.erase(id) + unlisted_clients.erase(id) > 0) continue;
    ++unknown;
    if (tenant.busy()) ++busy;
  }
  return unknown > unlisted_workers.size() + unlisted_clients.size() &&
         busy > unlisted_clients.size();
}

}  // namespace hone
