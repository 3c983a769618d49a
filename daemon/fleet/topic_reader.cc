#include "daemon/fleet/topic_reader.h"

#include "core/base/status.h"
#include "daemon/scheduler/scheduler_state.h"

namespace hone::fleet {
namespace {

// This limit keeps a flood from holding up the caller. JetStream's flow control keeps the rest on
// the server.
constexpr int kMostAtOnce = 1024;

}  // namespace

absl::StatusOr<uint64_t> TopicReader::FindEnd(Broker& broker) {
  HONE_ASSIGN_OR_RETURN(const uint64_t end, broker.Last(topic_));
  // A stream that has replaced another counts from 1 again.
  const bool replaced =
      broker_ != nullptr && broker_->stream_identity() != broker.stream_identity();
  if (broker_.get() != &broker && (replaced || end < last_read_)) last_read_ = 0;
  return end;
}

absl::Status TopicReader::Open(const std::shared_ptr<Broker>& broker) {
  if (broker == broker_) return absl::OkStatus();
  HONE_ASSIGN_OR_RETURN(subscription_, broker->Follow(topic_, last_read_));
  broker_ = broker;
  return absl::OkStatus();
}

absl::StatusOr<bool> TopicReader::HandleNext(absl::Duration wait) {
  HONE_ASSIGN_OR_RETURN(const std::optional<Delivery> delivery, subscription_->Next(wait));
  if (!delivery) return false;
  last_read_ = delivery->sequence;
  ++link_.counts().received;
  if (!handler_(*delivery)) ++link_.counts().rejected;
  return true;
}

absl::Status TopicReader::Drain(const std::shared_ptr<Broker>& broker, absl::Duration wait) {
  if (broker != broker_ && last_read_ > 0) HONE_RETURN_IF_ERROR(FindEnd(*broker).status());
  HONE_RETURN_IF_ERROR(Open(broker));
  for (int count = 0; count < kMostAtOnce; ++count) {
    HONE_ASSIGN_OR_RETURN(const bool came, HandleNext(count == 0 ? wait : absl::ZeroDuration()));
    if (!came) break;
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> TopicReader::ReadToEnd(const std::shared_ptr<Broker>& broker,
                                            absl::Time deadline) {
  HONE_ASSIGN_OR_RETURN(const uint64_t end, FindEnd(*broker));
  while (last_read_ < end) {
    if (SteadyNow() > deadline) return false;
    HONE_RETURN_IF_ERROR(Open(broker));
    HONE_ASSIGN_OR_RETURN(const bool came, HandleNext(link_.timeout()));
    if (!came) return absl::UnavailableError(absl::StrCat(topic_.stream, " stopped delivering"));
  }
  return true;
}

bool TopicReader::Poll(absl::Duration wait) {
  const std::shared_ptr<Broker> broker = link_.Get();
  return broker != nullptr && link_.NoteResult(broker, Drain(broker, wait));
}

bool TopicReader::CatchUp(absl::Time deadline) {
  const std::shared_ptr<Broker> broker = link_.Get();
  if (broker == nullptr) return false;
  const absl::StatusOr<bool> reached = ReadToEnd(broker, deadline);
  return link_.NoteResult(broker, reached.status()) && *reached;
}

}  // namespace hone::fleet
