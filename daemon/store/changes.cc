#include "daemon/store/changes.h"

#include <functional>

namespace hone {

Changes::Topic Changes::TopicOf(const std::string& subject) {
  return std::hash<std::string>()(subject) % kSlots;
}

void Changes::Await(Moment moment, absl::Duration wait) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, absl::ToChronoNanoseconds(wait), [&] { return now_ > moment; });
}

void Changes::Note(Topic topic) {
  const std::scoped_lock lock(mutex_);
  noted_[topic] = ++now_;
  changed_.notify_all();
}

void Changes::NoteAll() {
  const std::scoped_lock lock(mutex_);
  const Moment moment = ++now_;
  for (std::atomic<Moment>& slot : noted_) slot = moment;
  changed_.notify_all();
}

}  // namespace hone
