#include "daemon/fleet/claims.h"

#include <algorithm>

#include "daemon/scheduler/scheduler_state.h"

namespace hone::fleet {
namespace {

constexpr int kRenewalsPerLease = 3;

}  // namespace

bool Claims::Write(const std::string& key, Held& held) {
  const std::shared_ptr<Broker> broker = link_.Get();
  if (broker == nullptr) return true;
  const absl::Time now = SteadyNow();
  const absl::StatusOr<std::optional<uint64_t>> revision =
      broker->Acquire(key, held.body, held.revision);
  if (!link_.NoteResult(broker, revision.status())) return true;
  held.revision = revision->value_or(0);
  held.renewed = now;
  return revision->has_value();
}

void Claims::Count() {
  link_.counts().held_claims =
      std::ranges::count_if(held_, [](const auto& entry) { return !entry.second.dropped; });
}

bool Claims::Take(const std::string& key, const std::string& body) {
  const std::scoped_lock lock(mutex_);
  Held& held = held_[key];
  held.body = body;
  held.dropped = false;
  const bool granted = Write(key, held);
  if (!granted) held_.erase(key);
  Count();
  return granted;
}

void Claims::Drop(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  const auto found = held_.find(key);
  if (found == held_.end()) return;
  found->second.dropped = true;
  if (found->second.revision == 0) held_.erase(found);
  Count();
}

std::vector<std::string> Claims::Dropped() {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> keys;
  for (const auto& [key, held] : held_) {
    if (held.dropped) keys.push_back(key);
  }
  return keys;
}

void Claims::Release(const std::vector<std::string>& keys) {
  for (const std::string& key : keys) {
    const std::scoped_lock lock(mutex_);
    const auto found = held_.find(key);
    if (found == held_.end() || !found->second.dropped) continue;
    // A claim that may have expired may belong to another node by now, so it is not deleted.
    const bool is_ours = SteadyNow() < found->second.renewed + link_.lease() / 2;
    held_.erase(found);
    const std::shared_ptr<Broker> broker = link_.Get();
    if (is_ours && broker != nullptr) link_.NoteResult(broker, broker->Release(key));
  }
}

void Claims::Renew() {
  const absl::Time stale = SteadyNow() - link_.lease() / kRenewalsPerLease;
  for (std::string key;;) {
    const std::scoped_lock lock(mutex_);
    const auto next = held_.upper_bound(key);
    if (next == held_.end()) return;
    key = next->first;
    // If the claim has been lost, the work still goes on, since most of it has been done.
    if (!next->second.dropped && next->second.renewed < stale) Write(key, next->second);
  }
}

}  // namespace hone::fleet
