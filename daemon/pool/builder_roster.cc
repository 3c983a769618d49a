#include "daemon/pool/builder_roster.h"

#include "daemon/pool/worker.h"

namespace hone {

void BuilderRoster::Add(Worker& builder) {
  const std::scoped_lock lock(mutex_);
  builders_.insert(&builder);
  builder.SetPaused(pause_count_ > 0);
}

void BuilderRoster::Remove(Worker& builder) {
  const std::scoped_lock lock(mutex_);
  builders_.erase(&builder);
}

void BuilderRoster::CountPauses(int change) {
  const std::scoped_lock lock(mutex_);
  pause_count_ += change;
  for (Worker* builder : builders_) builder->SetPaused(pause_count_ > 0);
}

}  // namespace hone
