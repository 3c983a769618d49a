#ifndef HONE_DAEMON_WORKER_STUDY_OUTPUTS_H_
#define HONE_DAEMON_WORKER_STUDY_OUTPUTS_H_

#include <deque>
#include <vector>

#include "daemon/worker/arranged_outputs.h"
#include "daemon/worker/loaded_plan.h"
#include "daemon/worker/output_checker.h"

namespace hone {

// Decides whether all of a study's outputs are right, wherever they are kept.
class StudyOutputs {
 public:
  explicit StudyOutputs(DeviceContext& context) : context_(context) {}

  // Call it for each of the study's buffers in turn. An `in` buffer needs only `access.initial`.
  void Add(const worker::BufferSetup& setup, OutputChecker::Access access);
  // Call it before the first RunReference(). If the reference takes an output as vectors of three
  // lanes, then every fourth element is padding.
  void NoteReference(const BuiltPlan& reference);

  // As OutputChecker's methods.
  void RunReference(const worker::RunReference& request, worker::Reply& reply);
  [[nodiscard]] std::future<void> Check(worker::Reply& reply);
  // Says where the plain outputs are wrong.
  worker::Inspection Inspect() const;
  // Launches the kernels that Check() needs, so that no candidate's deadline pays for their first
  // use.
  void DryRun();

 private:
  void MakeCheckers();
  int64_t RightValueOf(const v1::StoredCount& count) const;

  DeviceContext& context_;
  std::vector<worker::BufferSetup> setups_;
  std::vector<OutputChecker::Access> accesses_;
  std::deque<OutputChecker> plain_;
  std::deque<ArrangedOutputs> arranged_;
};

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_STUDY_OUTPUTS_H_
