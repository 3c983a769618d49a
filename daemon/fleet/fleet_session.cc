#include "daemon/fleet/fleet_session.h"

#include "absl/time/clock.h"
#include "core/workload/device_identity.h"
#include "daemon/scheduler/scheduler_state.h"

namespace hone::fleet {
namespace {

constexpr size_t kMostClaimsKnown = 4096;
constexpr int kTriesPerLease = 8;
constexpr const char* kTrialPrefix = "trial.";

}  // namespace

FleetSession::FleetSession(const Study& study, BrokerLink& link, Claims& claims)
    : study_(study),
      link_(link),
      claims_(claims),
      prefix_(study.key() + "."),
      reports_(study),
      results_reader_(link, StreamTopic::Results(study.key()),
                      [this](const Delivery& delivery) { return ReadReport(delivery); }),
      claims_reader_(link, StreamTopic::Claims(prefix_ + ">"),
                     [this](const Delivery& delivery) { return ReadClaim(delivery); }) {}

FleetSession::~FleetSession() {
  for (const std::string& name : own_) claims_.Drop(prefix_ + name);
}

bool FleetSession::ReadReport(const Delivery& delivery) {
  const std::optional<wire::Report> report = ParseReport(delivery.body);
  return report && reports_.Add(*report);
}

bool FleetSession::CatchUp() {
  const absl::Time deadline = SteadyNow() + link_.timeout();
  if (!results_reader_.CatchUp(deadline)) return false;
  if (std::exchange(has_caught_up_, true) || !reports_.results().empty()) return true;
  // Version 0.1.0 did not say which variant of a device it ran on. Its reports are used until there
  // are some for this variant. A winner among them is checked and timed here, like any other.
  return TopicReader(link_, StreamTopic::Results(SharedKey(study_.key(), study_.device())),
                     [this](const Delivery& delivery) { return ReadReport(delivery); })
      .CatchUp(deadline);
}

void FleetSession::Poll(absl::Duration wait) {
  claims_reader_.Poll(absl::ZeroDuration());
  if (results_reader_.Poll(wait)) return;
  held_until_.clear();
  absl::SleepFor(wait);
}

void FleetSession::NoteHeld(const std::string& name, absl::Duration time) {
  const absl::Time now = SteadyNow();
  if (held_until_.size() >= kMostClaimsKnown) {
    std::erase_if(held_until_, [&](const auto& entry) { return entry.second < now; });
  }
  if (held_until_.size() < kMostClaimsKnown) held_until_[name] = now + time;
}

bool FleetSession::ReadClaim(const Delivery& delivery) {
  // Anyone can point another consumer at the subscription's inbox, so the subject may not match the
  // filter.
  const std::string start = StreamTopic::Claims(prefix_).subjects;
  if (!delivery.subject.starts_with(start)) return false;
  const std::string name = delivery.subject.substr(start.size());
  if (delivery.body.empty()) {
    held_until_.erase(name);
    return true;
  }
  const std::optional<wire::Claim> claim = ParseClaim(delivery.body);
  if (!claim) return false;
  if (claim->node() == link_.node()) return true;
  NoteHeld(name, lease());
  if (!claim->has_candidate()) return true;
  if (claimed_elsewhere_.size() >= kMostClaimsKnown) return false;
  if (const std::optional<Candidate> candidate =
          study_.Find(claim->candidate().strategy_key(), ParamsOf(claim->candidate()))) {
    claimed_elsewhere_.push_back(*candidate);
  }
  return true;
}

bool FleetSession::Claim(const std::string& name, const std::optional<wire::Candidate>& candidate) {
  if (const auto held = held_until_.find(name); held != held_until_.end()) {
    if (SteadyNow() < held->second) return false;
    held_until_.erase(held);
  }
  if (!claims_.Take(prefix_ + name, WriteClaim(link_.node(), candidate))) {
    NoteHeld(name, lease() / kTriesPerLease);
    return false;
  }
  own_.insert(name);
  return true;
}

bool FleetSession::ClaimSearchSlot(Rng& rng) {
  const int first = static_cast<int>(rng() % kMostSearchers);
  for (int k = 0; k < kMostSearchers; ++k) {
    // The wire format calls a search slot a seat.
    if (Claim(absl::StrCat("seat.", (first + k) % kMostSearchers))) return true;
  }
  return false;
}

std::string FleetSession::NameOf(const Candidate& candidate) const {
  return kTrialPrefix + DigestOf(ToWire(study_, candidate));
}

bool FleetSession::ClaimTrial(const Candidate& candidate) {
  return Claim(NameOf(candidate), ToWire(study_, candidate));
}

void FleetSession::DropTrial(const Candidate& candidate) {
  const std::string name = NameOf(candidate);
  if (own_.erase(name) > 0) claims_.Drop(prefix_ + name);
}

void FleetSession::DropTrials() {
  std::erase_if(own_, [&](const std::string& name) {
    if (name.starts_with(kTrialPrefix)) claims_.Drop(prefix_ + name);
    return name.starts_with(kTrialPrefix);
  });
}

}  // namespace hone::fleet
