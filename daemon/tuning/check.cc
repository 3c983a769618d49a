#include "daemon/tuning/check.h"

#include "daemon/status/status.h"
#include "daemon/tuning/answer.h"

namespace hone {
namespace {

constexpr int kMostAnswersChecked = 4;
constexpr int kSamplesAfterCheck = 2;

absl::Status Try(Lab& lab, const Candidate& candidate) {
  if (lab.Find(candidate) != nullptr) return absl::OkStatus();
  lab.device().StartBuild(candidate);
  std::optional<Build> build;
  while (!build) {
    HONE_ASSIGN_OR_RETURN(build, lab.device().TakeBuild(absl::Milliseconds(50)));
  }
  HONE_ASSIGN_OR_RETURN(Trial* const trial, lab.Start(*build));
  HONE_RETURN_IF_ERROR(lab.CheckThoroughly(*trial).status());
  for (int k = 0; k < kSamplesAfterCheck && !trial->failed(); ++k) {
    HONE_RETURN_IF_ERROR(lab.Sample(*trial, v1::PHASE_SEARCH).status());
  }
  return lab.Save();
}

absl::Status TryAnswers(Lab& lab, const JobOptions& options, ResultStore& store) {
  HONE_RETURN_IF_ERROR(lab.Load());
  HONE_RETURN_IF_ERROR(lab.device().LoadInputs(options.seed));
  HONE_RETURN_IF_ERROR(Try(lab, lab.study().default_candidate()));
  for (int k = 0; k < kMostAnswersChecked; ++k) {
    HONE_ASSIGN_OR_RETURN(const Answer answer, FindAnswer(store, lab.study()));
    if (answer.best.checked()) break;
    HONE_RETURN_IF_ERROR(Try(lab, answer.candidate));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckAnswer(const Study& study, const JobOptions& options, Device& device,
                         ResultStore& store, JobTag job) {
  Lab lab(study, device, store, job, options, {});
  absl::Status status = TryAnswers(lab, options, store);
  device.AbandonBuilds();
  return status;
}

}  // namespace hone
