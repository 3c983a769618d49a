#include "daemon/fleet/result_publisher.h"

#include <algorithm>
#include <random>
#include <utility>

#include "core/base/status.h"
#include "daemon/fleet/wire.h"
#include "daemon/scheduler/scheduler_state.h"

namespace hone::fleet {
namespace {

constexpr int kBatch = 64;
constexpr absl::Duration kTick = absl::Milliseconds(100);
constexpr absl::Duration kFirstRetry = absl::Milliseconds(100);
constexpr absl::Duration kLastRetry = absl::Seconds(4);
// Counting many unsent reports takes a while, so it is done at most this often.
constexpr absl::Duration kCountInterval = absl::Milliseconds(500);

}  // namespace

ResultPublisher::ResultPublisher(BrokerLink& link, Claims& claims, FleetStore& store,
                                 Changes& changes)
    : link_(link),
      claims_(claims),
      store_(store),
      changes_(changes),
      thread_([this](const std::stop_token& stop) { Work(stop); }) {}

ResultPublisher::~ResultPublisher() {
  thread_.request_stop();
  changes_.Note(Changes::TopicOf(link_.node()));  // Wakes the thread.
}

absl::Status ResultPublisher::Send(Broker& broker, const UnsentReport& unsent) {
  const std::optional<OutgoingReport> report = MakeReport(unsent);
  if (!report) return absl::OkStatus();
  HONE_RETURN_IF_ERROR(broker.Publish(unsent.study.key, report->id, report->body));
  if (unsent.promotion) {
    HONE_RETURN_IF_ERROR(
        broker.PutWinner(WinnerKey(unsent.study.workload_name, unsent.study.key), report->body));
  }
  ++link_.counts().sent;
  return absl::OkStatus();
}

absl::StatusOr<bool> ResultPublisher::Deliver(const std::shared_ptr<Broker>& broker) {
  HONE_RETURN_IF_ERROR(store_.SetStream(broker->stream_identity()));
  HONE_ASSIGN_OR_RETURN(std::vector<UnsentReport> batch, store_.ListUnsent(kBatch));
  absl::Status status;
  size_t sent = 0;
  while (sent < batch.size() && (status = Send(*broker, batch[sent])).ok()) ++sent;
  batch.resize(sent);
  HONE_RETURN_IF_ERROR(store_.MarkSent(batch));
  HONE_RETURN_IF_ERROR(status);
  return sent == kBatch;
}

bool ResultPublisher::Round(bool store_changed) {
  const std::shared_ptr<Broker> broker = link_.Get();
  if (store_changed) up_to_date_.reset();
  bool more = false;
  if (broker != nullptr && broker != up_to_date_.lock()) {
    const absl::StatusOr<bool> delivered = Deliver(broker);
    more = link_.NoteResult(broker, delivered.status()) && *delivered;
    if (delivered.ok() && !more) {
      up_to_date_ = broker;
      link_.counts().pending = 0;
    }
  }
  if ((broker == nullptr || broker != up_to_date_.lock()) && SteadyNow() >= next_count_) {
    link_.counts().pending = store_.CountUnsent().value_or(link_.counts().pending.load());
    next_count_ = SteadyNow() + kCountInterval;
  }
  return more;
}

void ResultPublisher::Work(const std::stop_token& stop) {
  Rng rng{std::random_device()()};
  absl::Duration retry = kFirstRetry;
  absl::Time next_attempt = absl::InfinitePast();
  absl::Time end = absl::InfiniteFuture();
  Changes::Moment seen = 0;
  while (SteadyNow() < end) {
    const bool stopping = stop.stop_requested();
    if (stopping) end = std::min(end, SteadyNow() + link_.timeout());
    if (!stopping && link_.Get() == nullptr && SteadyNow() >= next_attempt) {
      if (SteadyNow() > next_attempt + kLastRetry) retry = kFirstRetry;  // A new outage.
      link_.Reconnect();
      // The delay is random, so that a broker that comes back is not met by every node at once.
      next_attempt = SteadyNow() + retry * std::uniform_real_distribution(0.5, 1.0)(rng);
      retry = std::min(2 * retry, kLastRetry);
    }
    const std::vector<std::string> dropped = claims_.Dropped();
    const Changes::Moment moment = changes_.Now();
    const bool more = Round(std::exchange(seen, moment) != moment);
    if (!more) claims_.Release(dropped);
    claims_.Renew();
    if (more) continue;
    if (stopping) return;
    const std::shared_ptr<Broker> broker = link_.Get();
    if (broker != nullptr && broker->connection().EndOneDiscarded()) continue;
    if (!stop.stop_requested()) changes_.Await(moment, kTick);
  }
}

}  // namespace hone::fleet
