#include "daemon/pool/decoys.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/status.h"
#include "core/workload/data/element.h"

namespace hone {
namespace {

// A decoy may pass on one draw by chance, as where the only output is a sum that comes out small.
constexpr int kMostDraws = 5;
// An input of fewer elements may be drawn twice nearly alike.
constexpr int64_t kLeastInputElements = 8;

// Returns the factor on a tolerance that a change of one input exceeds `worst` times. It aims for a
// margin of 4. The weaker an input, the likelier it is lost in the rounding of the other terms, so
// the factor rises to 1 again, without a jump that would let the seed decide which kernels pass.
double FactorForOneInput(double worst) { return std::max(worst / 4, 1 / (8 * worst)); }

const char* DecoyText(worker::Decoy decoy) {
  if (decoy == worker::DECOY_ZEROS) return "writes only zeros";
  if (decoy == worker::DECOY_UNTOUCHED) return "does nothing";
  return decoy == worker::DECOY_DOUBLED ? "doubles the smaller elements" : "ignores its inputs";
}

}  // namespace

DecoyTest::DecoyTest(const Study& study) : study_(study), factors_(study.buffers().size(), 1) {}

bool DecoyTest::needs_two_draws() const {
  // The second draw is for the output of the first, which only a reference leaves behind.
  return study_.has_fresh_inputs() && study_.reference() &&
         std::ranges::any_of(study_.buffers(), HasDefaultTolerance);
}

// If the manifest states only one of atol and rtol, the other's default can be what lets an
// untouched buffer pass, but never what lets zeros pass.
bool DecoyTest::CanTighten(const Key& key) const {
  const worker::BufferSetup& setup = study_.buffers()[key.first];
  return HasDefaultTolerance(setup) ||
         (key.second == worker::DECOY_UNTOUCHED && !(setup.has_atol() && setup.states_rtol()));
}

bool DecoyTest::PassesInEveryBuffer(worker::Decoy decoy) const {
  bool was_tried = false;
  for (int k = 0; k < std::ssize(study_.buffers()); ++k) {
    const bool starts_as_garbage = study_.buffers()[k].buffer().role() == v1::BUFFER_ROLE_OUT;
    if (decoy == worker::DECOY_UNTOUCHED && starts_as_garbage) return false;
    const auto record = records_.find({k, decoy});
    if (record == records_.end()) continue;
    if (!record->second.passes()) return false;
    was_tried = true;
  }
  return was_tried;
}

bool DecoyTest::ShowsLooseTolerance(const Key& key, const Record& record) const {
  if (key.second <= worker::DECOY_UNTOUCHED && PassesInEveryBuffer(key.second)) return true;
  if (!tightened_) return !record.is_clearly_rejected && CanTighten(key);
  return record.passes() && key.second != worker::DECOY_FLAT &&
         HasDefaultTolerance(study_.buffers()[key.first]);
}

bool DecoyTest::IsDataUninformative() const {
  const std::vector<BufferSpec>& specs = study_.workload().buffers;
  if (study_.has_fresh_buffers() || !study_.has_files()) return false;
  if (HasCallersCheck(study_.workload(), CallersCheck::kVerdict)) return false;
  for (int k = 0; k < std::ssize(specs); ++k) {
    const bool changes =
        specs[k].role == v1::BUFFER_ROLE_OUT || records_.contains({k, worker::DECOY_UNTOUCHED});
    if (changes && records_.contains({k, worker::DECOY_ZEROS})) return false;
  }
  return true;
}

const BufferSpec* DecoyTest::FindEmptyOutput() const {
  constexpr int64_t kLongExtent = 256;
  for (int k = 0; k < std::ssize(study_.buffers()); ++k) {
    const worker::BufferSetup& setup = study_.buffers()[k];
    if (setup.has_valid() && setup.buffer().shape(0) >= kLongExtent &&
        !records_.contains({k, worker::DECOY_ZEROS})) {
      return &study_.workload().buffers[k];
    }
  }
  return nullptr;
}

absl::Status DecoyTest::LooseToleranceError(const Key& key) const {
  const BufferSpec& spec = study_.workload().buffers[key.first];
  const char* way_out = "state an atol for it";
  if (spec.atol) way_out = spec.rtol ? "lower its atol or its rtol" : "lower its atol";
  if (!spec.atol && spec.rtol) way_out = "lower its rtol";
  return absl::FailedPreconditionError(absl::StrCat(
      spec.where, ": the tolerance of buffer ", spec.name, " would pass a kernel that ",
      DecoyText(key.second), "; ", way_out, ", or choose inputs that make more of a difference"));
}

bool DecoyTest::NamesABuffer(const worker::DecoyResult& result) const {
  return result.buffer() >= 0 && result.buffer() < std::ssize(factors_);
}

void DecoyTest::AddToRecords(const worker::Run& run) {
  for (const worker::DecoyResult& result : run.decoys()) {
    if (!NamesABuffer(result)) continue;
    Record& record = records_[{result.buffer(), result.decoy()}];
    if (!result.has_error_over_tolerance()) record.is_clearly_rejected = true;
    record.worst = std::max(record.worst, result.error_over_tolerance());
  }
}

void DecoyTest::ObserveChangeOf(int input, const worker::Run& run) {
  AddToRecords(run);
  if (tightened_ || ElementCount(study_.buffers()[input].buffer()) < kLeastInputElements) return;
  for (const worker::DecoyResult& result : run.decoys()) {
    if (result.decoy() != worker::DECOY_OTHER_INPUTS || result.differs_in_few()) continue;
    if (!NamesABuffer(result) || !result.has_error_over_tolerance()) continue;
    double& factor = next_factors_[result.buffer()];
    factor = std::min(factor, FactorForOneInput(result.error_over_tolerance()));
  }
}

absl::Status DecoyTest::Observe(const worker::Run& run) {
  AddToRecords(run);
  ++draws_;
  if (const BufferSpec* empty = FindEmptyOutput()) {
    if (study_.has_fresh_inputs() && draws_ < kMostDraws) return absl::OkStatus();
    return FailedPrecondition(
        empty->where, ": the valid part of buffer ", empty->name,
        " is empty or all zeros, so any kernel would pass; choose inputs that fill it");
  }
  std::vector<Key> loose;
  for (const auto& [key, record] : records_) {
    if (ShowsLooseTolerance(key, record)) loose.push_back(key);
  }
  if (loose.empty() && next_factors_ == factors_) {
    finished_ = draws_ > 1 || tightened_ || !needs_two_draws();
    is_data_uninformative_ = IsDataUninformative();
    return absl::OkStatus();
  }
  if (!loose.empty()) {
    if (study_.has_fresh_inputs() && draws_ < kMostDraws) return absl::OkStatus();
    if (tightened_ || std::ranges::none_of(loose, [&](const Key& key) { return CanTighten(key); }))
      return LooseToleranceError(loose[0]);
  }
  Tighten(loose);
  return absl::OkStatus();
}

void DecoyTest::Tighten(const std::vector<Key>& loose) {
  for (const Key& key : loose) {
    if (!CanTighten(key)) continue;
    // An output may differ from a flat one by the reference's rounding alone, so that decoy
    // tightens by no more than the margin, and may pass afterwards.
    const double worst =
        std::max(records_[key].worst, key.second == worker::DECOY_FLAT ? 1.0 : 0.0);
    next_factors_[key.first] = std::min(next_factors_[key.first], worst / kDecoyMargin);
  }
  factors_ = next_factors_;
  tightened_ = true;
  records_.clear();
  draws_ = 0;
}

}  // namespace hone
