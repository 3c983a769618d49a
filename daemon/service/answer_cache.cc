#include "daemon/service/answer_cache.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/unknown_field_set.h>

#include <algorithm>

#include "core/base/digest.h"
#include "core/base/durations.h"
#include "core/base/status.h"

namespace hone {
namespace {

// The memory that a cached answer takes besides its serialized bytes.
constexpr int64_t kAnswerOverheadBytes = 1500;

std::string KeyOf(const v1::StudySelector& selector) {
  Digester digester;
  digester.Add(selector.workload(), selector.device(), selector.cache_mode(), selector.objective(),
               selector.dataset());
  for (const auto& [name, value] : Sizes(selector.sizes().begin(), selector.sizes().end())) {
    digester.Add(name, value);
  }
  return digester.Finish();
}

// A rough figure, by which the scheduler ranks a study that has not been timed yet.
absl::Duration EstimateRunTime(const Study& study) {
  const bool is_cpu = study.device().type() == v1::DEVICE_TYPE_CPU;
  const double bytes_per_second = is_cpu ? 20e9 : 200e9;
  const double flops_per_second = is_cpu ? 20e9 : 2e12;
  constexpr absl::Duration kLaunchTime = absl::Microseconds(10);
  return kLaunchTime +
         absl::Seconds(std::max(static_cast<double>(study.memory_bytes()) / bytes_per_second,
                                study.flops().value_or(0) / flops_per_second));
}

uint64_t RevisionOf(const Study& study, const Answer& answer) {
  const v1::Best& best = answer.best;
  const std::string digest =
      Digester()
          .Add(study.key(), study.StrategyOf(answer.candidate).key,
               CandidateText(best.strategy(), best.params()), best.provenance(), best.trial_id(),
               answer.stand_in ? answer.stand_in->trial_id() : -1, best.checked_in_range(),
               answer.unprepared ? answer.unprepared->trial_id() : -1)
          .Finish();
  return std::stoull(digest.substr(0, 16), nullptr, 16);
}

// Moves the fields that many answers have in common out of `response`, and serializes them.
std::string TakeCommon(v1::GetBestResponse& response) {
  v1::GetBestResponse common;
  common.mutable_study()->set_allocated_workload(response.mutable_study()->release_workload());
  common.mutable_study()->set_allocated_device(response.mutable_study()->release_device());
  if (response.has_best()) {
    common.mutable_best()->mutable_plan()->mutable_source()->swap(
        *response.mutable_best()->mutable_plan()->mutable_source());
  }
  common.mutable_notices()->Swap(response.mutable_notices());
  std::string bytes;
  {
    google::protobuf::io::StringOutputStream stream(&bytes);
    google::protobuf::io::CodedOutputStream coded(&stream);
    coded.SetSerializationDeterministic(true);
    common.SerializeToCodedStream(&coded);
  }
  bytes.shrink_to_fit();
  return bytes;
}

}  // namespace

void CachedAnswer::WriteTo(v1::GetBestResponse& response) const {
  for (const std::string* bytes : {common_bytes.get(), &own_bytes}) {
    google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(bytes->data()),
                                                  static_cast<int>(bytes->size()));
    v1::GetBestResponse::GetReflection()->MutableUnknownFields(&response)->MergeFromCodedStream(
        &stream);
  }
}

absl::Status AnswerCache::WriteReference(const v1::GetBestRequest& request,
                                         v1::GetBestResponse& response) {
  HONE_ASSIGN_OR_RETURN(const auto study,
                        catalog_.FindStudy(request.study(), response, /*may_lack_data=*/true));
  HONE_ASSIGN_OR_RETURN(const std::string failure, results_.ReferenceFailure(study->key()));
  const std::string reason =
      request.reference_only()
          ? "the client cannot run the best plan"
          : absl::StrCat("this client is too old for the best plan of ", study->workload().name,
                         "; upgrade it to the daemon's version of Hone");
  const std::optional<v1::Plan>& reference = study->reference();
  if (!reference || study->reference_candidate() || !failure.empty() ||
      reference->version() > request.plan_version()) {
    return absl::FailedPreconditionError(reason);
  }
  *response.mutable_stand_in()->mutable_plan() = *reference;
  response.set_failure(reason);
  response.add_notices(reason);
  return absl::OkStatus();
}

std::shared_ptr<const CachedAnswer> AnswerCache::Find(const v1::StudySelector& selector) {
  std::shared_ptr<const CachedAnswer> cached = answers_.Find(KeyOf(selector));
  const auto changed = [&](Changes::Topic topic) {
    return results_.changes().ChangedSince(cached->moment, topic);
  };
  return cached != nullptr && std::ranges::none_of(cached->topics, changed) ? cached : nullptr;
}

absl::StatusOr<std::shared_ptr<const CachedAnswer>> AnswerCache::Get(
    const v1::StudySelector& selector) {
  if (std::shared_ptr<const CachedAnswer> cached = Find(selector)) return cached;
  const Changes::Moment moment = results_.changes().Now();
  v1::GetBestResponse response;
  HONE_ASSIGN_OR_RETURN(const std::shared_ptr<const Study> study,
                        catalog_.FindStudy(selector, response, /*may_lack_data=*/true));
  HONE_ASSIGN_OR_RETURN(Answer answer, FindAnswer(results_, *study));
  const bool has_best = answer.failure.ok();
  if (!has_best) {
    if (!answer.stand_in && !answer.to_check) return answer.failure;
    response.set_failure(std::string(answer.failure.message()));
    answer.candidate = study->default_candidate();
    answer.best.Clear();
  }
  HONE_ASSIGN_OR_RETURN(const std::optional<int64_t> pin, results_.Pin(study->key()));
  if (pin && answer.best.provenance() != v1::PROVENANCE_PINNED) {
    response.add_notices(absl::StrCat(
        "trial ", *pin, " is pinned here but is not served: it is retired, or has failed a check"));
  }
  const v1::Best& best = answer.best;
  auto cached = std::make_shared<CachedAnswer>(
      CachedAnswer{.needs = StudyNeeds(*study, answer),
                   .revision = RevisionOf(*study, answer),
                   .provenance = best.provenance(),
                   .run_time = best.has_profile() ? FromProto(best.profile().median_time())
                                                  : EstimateRunTime(*study),
                   .cost = {study->flops(), study->bytes()},
                   .moment = moment,
                   .topics = {Changes::TopicOf(selector.workload()), Changes::TopicOf(study->key()),
                              Changes::RaceCheckFailuresOf(study->workload().name)}});
  if (best.has_trial_id()) cached->trial_id = best.trial_id();
  if (best.provenance() != v1::PROVENANCE_TUNED && best.provenance() != v1::PROVENANCE_PINNED) {
    cached->topics.push_back(Changes::WinnersOf(study->workload().name));
  }

  cached->has_binaries = LanguageOf(study->workload().language).has_binaries;
  for (const v1::Plan* plan : {&best.plan(), answer.stand_in ? &answer.stand_in->plan() : nullptr,
                               answer.unprepared ? &answer.unprepared->plan() : nullptr}) {
    if (plan == nullptr) continue;
    cached->has_binaries = cached->has_binaries || NeedsBinary(*plan);
    cached->plan_version = std::max(cached->plan_version, plan->version());
  }
  if (study->lacks_data()) {
    response.add_notices(
        "none of the workload's data fits these sizes, so nothing can be checked or tuned here");
  }

  if (has_best) *response.mutable_best() = std::move(answer.best);
  if (answer.stand_in) *response.mutable_stand_in() = *std::move(answer.stand_in);
  if (answer.unprepared) *response.mutable_unprepared() = *std::move(answer.unprepared);
  response.set_revision(cached->revision);
  int64_t size_bytes = kAnswerOverheadBytes;
  std::string common = TakeCommon(response);
  const std::string common_key = Digest(common);
  cached->common_bytes = common_.Find(common_key);
  if (cached->common_bytes == nullptr) {
    size_bytes += std::ssize(common);
    cached->common_bytes = std::make_shared<const std::string>(std::move(common));
    common_.Add(common_key, cached->common_bytes, std::ssize(*cached->common_bytes));
  }
  cached->own_bytes = response.SerializeAsString();
  answers_.Add(KeyOf(selector), cached, size_bytes + std::ssize(cached->own_bytes));
  return cached;
}

}  // namespace hone
