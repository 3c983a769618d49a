#ifndef HONE_CORE_WORKLOAD_STUDY_H_
#define HONE_CORE_WORKLOAD_STUDY_H_

#include <functional>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/objective/objective.h"
#include "core/space/space.h"
#include "core/workload/planning/banding.h"
#include "core/workload/workload.h"
#include "hone/v1/service.pb.h"
#include "hone/worker/worker.pb.h"

namespace hone {

// A default tolerance is tightened until a decoy's worst error is this many times as large.
inline constexpr double kDecoyMargin = 16;

// Whether this is an output with floats for which the manifest states neither atol nor rtol.
bool HasDefaultTolerance(const worker::BufferSetup& setup);

// The memory that the buffers and their copies for checking take.
int64_t MemoryBytes(const std::ranges::range auto& setups) {
  int64_t total = 0;
  for (const worker::BufferSetup& setup : setups) {
    const v1::Buffer& buffer = setup.buffer();
    const int copies = (buffer.role() == v1::BUFFER_ROLE_INOUT ? 3 : 2) +
                       (buffer.takes_offset() || buffer.has_image() ? 1 : 0);
    total += copies * buffer.size_bytes();
  }
  return total;
}

// Which of a workload's data a study has.
struct DataChoice {
  // A dataset, whose sizes then are the defaults. If empty, the first that fits the sizes, if any.
  std::string dataset;
  // Whether the study may be at sizes that the data it needs does not fit. See Study::lacks_data().
  bool may_lack_data = false;
};

// A workload at fixed sizes on one device: its candidates, their plans and their identity.
// Immutable; safe from any thread.
class Study {
 public:
  // `overrides` replace default sizes. Without a device, constraints that use the device are left
  // out, and the study can only validate and count. Fails if no candidate is valid, or if the
  // buffers do not fit the device.
  static absl::StatusOr<std::shared_ptr<const Study>> Create(
      std::shared_ptr<const Workload> workload, const Sizes& overrides,
      std::optional<v1::Device> device, v1::CacheMode cache_mode = v1::CACHE_MODE_COLD,
      v1::Objective objective = kDefaultObjective, Listing listing = Listing::kWhole,
      const DataChoice& data = {});

  // The same study at other sizes.
  absl::StatusOr<std::shared_ptr<const Study>> AtSizes(const Sizes& sizes, Listing listing,
                                                       const std::string& dataset = "") const {
    return Create(workload_, sizes, device_, cache_mode_, objective_, listing, {dataset});
  }

  // The digest of everything that could change the study's trials: buffers and their data,
  // reference, tolerances, sizes, objective, cache mode, device and driver. Together with a
  // strategy's key and the parameters' values, it identifies a trial.
  const std::string& key() const { return key_; }

  const Workload& workload() const { return *workload_; }
  const Sizes& sizes() const { return sizes_; }
  const v1::Device& device() const { return device_; }
  v1::CacheMode cache_mode() const { return cache_mode_; }
  v1::Objective objective() const { return objective_; }
  std::optional<double> flops() const { return flops_; }
  std::optional<double> bytes() const { return bytes_; }
  // One setup for each of the workload's buffers.
  const std::vector<worker::BufferSetup>& buffers() const { return buffers_; }
  const std::vector<worker::BufferSetup>& scalars() const { return scalars_; }
  // The same, with the values of one of SiblingDatasets(). Null means the study's own.
  std::vector<worker::BufferSetup> ScalarsIn(const Dataset* dataset) const;
  // Null if it has none.
  const Dataset* dataset() const { return dataset_; }
  // The file that gives a buffer's initial contents, or null.
  const DataFile* FileOf(size_t buffer) const { return InputFile(*workload_, dataset_, buffer); }
  // Whether some input is not generated, but comes from a file or the caller.
  bool has_files() const;
  // The other datasets that have these sizes, and files for the same buffers.
  std::vector<const Dataset*> SiblingDatasets() const;
  // If so, nothing can be checked or timed here, and the study serves only to make plans.
  bool lacks_data() const { return lacks_data_; }
  // MemoryBytes() of the buffers. It is on the device, or on the host in an end-to-end study.
  int64_t memory_bytes() const { return MemoryBytes(buffers_); }
  int constraints_left_out() const { return constraints_left_out_; }

  // One space for each strategy. Some may be empty.
  const std::vector<Space>& spaces() const { return spaces_; }
  const Candidate& default_candidate() const { return default_; }
  const Strategy& StrategyOf(const Candidate& candidate) const;
  Params ParamsOf(const Candidate& candidate) const;
  // Returns the valid candidate of a stored trial, or nothing if that trial is retired.
  std::optional<Candidate> Find(const std::string& strategy_key, const Params& params) const;
  // The first candidate in the order written for which `excluded` is false. At most
  // `excluded_count` candidates may be excluded. In a space that is too large to list, the
  // candidates after the first come at random.
  std::optional<Candidate> FirstWritten(
      size_t excluded_count, const std::function<bool(const Candidate&)>& excluded) const;
  absl::StatusOr<v1::Plan> PlanOf(const Candidate& candidate) const;
  // Whether a constraint rules the candidate out at other sizes, on every device.
  bool IsRuledOutAt(const Candidate& candidate, const Sizes& sizes) const;

  v1::ReferenceKind reference_kind() const { return reference_kind_; }
  // The plan that computes the right outputs. It is absent if expected data covers every output.
  const std::optional<v1::Plan>& reference() const { return reference_; }
  // The default or the named candidate, if that candidate serves as the reference.
  const std::optional<Candidate>& reference_candidate() const { return reference_candidate_; }
  // Returns the plan that the candidate has when it serves as the reference.
  absl::StatusOr<v1::Plan> ReferencePlanOf(const Candidate& candidate) const;
  // Whether the workload defines no right output, so that the candidates must agree on one.
  bool needs_votes() const { return reference_kind_ == v1::REFERENCE_KIND_DEFAULT_CANDIDATE; }
  // Whether the candidate runs in several bands while the reference runs whole.
  bool IsCutUnlikeTheReference(const Candidate& candidate) const;
  // The positions of the buffers that a worker generates from a random fill.
  std::vector<int> RandomBuffers() const;
  // Whether a different seed gives different contents to some buffer, and to some buffer or scalar.
  bool has_fresh_buffers() const;
  bool has_fresh_inputs() const {
    return has_fresh_buffers() ||
           std::ranges::any_of(workload_->scalars, &BufferSpec::has_random_fill);
  }
  // Whether `draw_count` draws are as many data sets. Those of a caller's fixed arrays are one,
  // whatever the scalars.
  int DataSetsIn(int draw_count) const {
    return (workload_->caller ? has_fresh_buffers() : has_fresh_inputs()) ? draw_count : 1;
  }

 private:
  Study() = default;

  absl::Status SetSizes(const Sizes& overrides, const std::string& dataset);
  absl::Status ChooseDataset(bool may_lack_data);
  absl::Status SetBuffers();
  absl::Status SetBanding();
  absl::Status CheckFit() const;
  absl::Status SetSpaces(Listing listing);
  absl::StatusOr<Space> BuildSpace(const Strategy& strategy, Listing listing);
  absl::Status SetReference();
  absl::StatusOr<v1::Plan> Plan(const Strategy& strategy, const expr::List& slots,
                                int64_t band_count) const;
  expr::List SlotsOf(const Candidate& candidate) const;
  std::string ComputeKey() const;

  std::shared_ptr<const Workload> workload_;
  Sizes sizes_;
  bool has_device_ = false;
  v1::Device device_;
  v1::CacheMode cache_mode_ = v1::CACHE_MODE_COLD;
  v1::Objective objective_ = kDefaultObjective;
  std::optional<Banding> banding_;  // Set in an end-to-end study of a workload with [bands].
  expr::List fixed_;
  std::optional<double> flops_;
  std::optional<double> bytes_;
  std::vector<worker::BufferSetup> buffers_;
  std::vector<worker::BufferSetup> scalars_;
  const Dataset* dataset_ = nullptr;
  bool lacks_data_ = false;
  std::vector<Space> spaces_;
  int constraints_left_out_ = 0;
  Candidate default_;
  v1::ReferenceKind reference_kind_ = v1::REFERENCE_KIND_EXPECTED;
  std::optional<v1::Plan> reference_;
  std::optional<Candidate> reference_candidate_;
  std::string key_;
};

// Returns the values that a check on this seed gives the study's scalars, end to end.
absl::StatusOr<std::string> ScalarsOf(const Study& study, uint64_t seed);

// Returns the study's first valid candidate that matches `named`. If there is none, the error
// starts with `label` and the text of `named`.
absl::StatusOr<Candidate> FindNamed(const Study& study, const NamedReference& named,
                                    const char* label = "--reference ");

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_STUDY_H_
