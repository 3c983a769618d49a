#include "daemon/fleet/remote_studies.h"

#include <deque>

#include "daemon/fleet/topic_reader.h"
#include "daemon/fleet/wire.h"
#include "daemon/scheduler/scheduler_state.h"

namespace hone::fleet {
namespace {

// Beyond these limits, the oldest are dropped.
constexpr size_t kMostRemoteStudies = 1000;
constexpr size_t kMostRemoteTrials = 2000;

StoredStudy ToStudy(const std::string& key, const wire::Winner& winner) {
  StoredStudy study{.key = key};
  study.device.set_name(winner.device_name());
  if (v1::Objective_IsValid(winner.objective())) {
    study.objective = static_cast<v1::Objective>(winner.objective());
  }
  for (const wire::Size& size : winner.sizes()) study.sizes[size.name()] = size.value();
  return study;
}

StoredTrial ToTrial(const wire::Report& report, v1::Objective objective) {
  const wire::Result& result = report.result();
  StoredTrial stored{.strategy_key = result.candidate().strategy_key()};
  stored.SetCandidate(result.candidate().strategy(), ParamsOf(result.candidate()));
  stored.trial.set_status(result.status());
  stored.median_score = ScoreOf(report, objective);
  return stored;
}

std::vector<StoredTrial> FetchTrials(BrokerLink& link, const StoredStudy& study,
                                     absl::Time deadline) {
  if (SteadyNow() > deadline) return {};
  std::deque<StoredTrial> trials;
  TopicReader(link, StreamTopic::Results(study.key), [&](const Delivery& delivery) {
    const std::optional<wire::Report> report = ParseReport(delivery.body);
    if (report && report->has_result()) trials.push_back(ToTrial(*report, study.objective));
    if (trials.size() > kMostRemoteTrials) trials.pop_front();
    return report.has_value();
  }).CatchUp(deadline);
  return {trials.begin(), trials.end()};
}

}  // namespace

RemoteStudies FindRemoteStudies(BrokerLink& link, const Study& study) {
  const absl::Time deadline = SteadyNow() + link.timeout();
  std::deque<StoredStudy> studies;
  TopicReader(link, StreamTopic::Winners(WinnerKey(study.workload().name, "*")),
              [&](const Delivery& delivery) {
                const std::optional<wire::Report> report = ParseReport(delivery.body);
                const std::string key = LastToken(delivery.subject);
                if (!report || !report->has_winner() || !IsDigest(key))
                  return delivery.body.empty();
                if (key != study.key()) studies.push_front(ToStudy(key, report->winner()));
                if (studies.size() > kMostRemoteStudies) studies.pop_back();
                return true;
              })
      .CatchUp(deadline);
  return {{studies.begin(), studies.end()}, [&link, deadline](const StoredStudy& other) {
            return FetchTrials(link, other, deadline);
          }};
}

}  // namespace hone::fleet
