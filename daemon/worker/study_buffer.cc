#include "daemon/worker/study_buffer.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <thread>
#include <utility>

#include "absl/strings/str_format.h"
#include "daemon/status/status.h"
#include "daemon/workload/fill.h"

namespace hone {
namespace {

constexpr int64_t kStagingBytes = 16 << 20;
constexpr int kFingerprintProbes = 32;
constexpr double kNearMiss = 100;  // Times the tolerance.

// The median of a stream: exact up to kCapacity values, and beyond that of an even selection.
class MedianFinder {
 public:
  void Add(double value) {
    if (++skipped_ < stride_) return;
    skipped_ = 0;
    kept_.push_back(value);
    if (kept_.size() < kCapacity) return;
    // An odd factor keeps the stride from falling in step with rows of a power of two.
    for (size_t k = 0; k < kCapacity / 3; ++k) kept_[k] = kept_[3 * k];
    kept_.resize(kCapacity / 3);
    stride_ *= 3;
  }

  double Median() {
    if (kept_.empty()) return 0;
    const auto middle = kept_.begin() + (std::ssize(kept_) - 1) / 2;
    std::ranges::nth_element(kept_, middle);
    return *middle;
  }

 private:
  static constexpr size_t kCapacity = 1 << 20;
  std::vector<double> kept_;
  int64_t stride_ = 1;
  int64_t skipped_ = 0;
};

void Write(const Context& context, const cl::Buffer& buffer, size_t offset, size_t bytes,
           const void* data) {
  cl::Event event;
  context.queue.enqueueWriteBuffer(buffer, CL_TRUE, offset, bytes, data, nullptr, &event);
  event.wait();  // A blocking write may return once the host's memory has been read.
  context.tally.transfer_time += Span(event, event);
}

}  // namespace

StudyBuffer::StudyBuffer(const Context& context, Inspector& inspector, worker::BufferSetup setup)
    : context_(context),
      inspector_(inspector),
      setup_(std::move(setup)),
      element_(ElementOf(layout().type())),
      live_(context, layout()) {
  const auto allocate = [&] {
    return cl::Buffer(context.context, CL_MEM_READ_WRITE, layout().size_bytes());
  };
  if (layout().role() != v1::BUFFER_ROLE_OUT) initial_ = allocate();
  if (layout().role() != v1::BUFFER_ROLE_IN) want_ = allocate();
}

void StudyBuffer::Upload(const worker::Upload& upload) {
  Write(context_, upload.expected() ? want_ : initial_, upload.offset(), upload.data().size(),
        upload.data().data());
}

absl::Status StudyBuffer::Generate(const Sizes& sizes, uint64_t seed) {
  adopted_ = false;
  if (setup_.fill().empty()) return absl::OkStatus();
  std::vector<std::string> names = FixedNames(sizes);
  names.emplace_back("i");
  Fill fill{.fixed = FixedValues(sizes, context_.info), .element = element_, .seed = seed};
  fill.formula.where = setup_.fill_where();
  HONE_ASSIGN_OR_RETURN(
      fill.formula.expression,
      expr::Expression::Parse(setup_.fill(), names, expr::Expression::Randomness::kAllowed));
  const int threads = static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
  if (context_.is_cpu()) {  // The buffer is host memory, so all threads can write straight to it.
    const auto size_bytes = static_cast<size_t>(layout().size_bytes());
    void* const mapped = context_.queue.enqueueMapBuffer(
        initial_, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0, size_bytes);
    absl::Status status =
        hone::Generate(fill, 0, {static_cast<std::byte*>(mapped), size_bytes}, threads);
    context_.queue.enqueueUnmapMemObject(initial_, mapped);
    return status;
  }
  std::vector<std::byte> staging(std::min(kStagingBytes, layout().size_bytes()));
  for (int64_t offset = 0; offset < layout().size_bytes(); offset += kStagingBytes) {
    const size_t bytes = std::min(kStagingBytes, layout().size_bytes() - offset);
    HONE_RETURN_IF_ERROR(
        hone::Generate(fill, offset / element_.size_bytes, {staging.data(), bytes}, threads));
    Write(context_, initial_, offset, bytes, staging.data());
  }
  return absl::OkStatus();
}

void StudyBuffer::Adopt() {
  if (is_output() && !setup_.has_expected()) {
    context_.queue.enqueueCopyBuffer(live_.data(), want_, 0, 0, layout().size_bytes());
  }
  if (is_output() && element_.is_float()) {
    const double typical = TypicalMagnitude();
    tolerance_ = {setup_.has_atol() ? setup_.atol() : setup_.rtol() * typical, setup_.rtol()};
  }
  checksum_ = Checksum();
  adopted_ = true;
}

// The median of the right output's finite, non-zero magnitudes, or 0 if it has none.
double StudyBuffer::TypicalMagnitude() const {
  std::vector<std::byte> staging(std::min(kStagingBytes, layout().size_bytes()));
  std::array<double, 1024> values{};
  MedianFinder finder;
  bool all_nan = true;
  for (int64_t offset = 0; offset < layout().size_bytes(); offset += kStagingBytes) {
    const size_t bytes = std::min(kStagingBytes, layout().size_bytes() - offset);
    cl::Event event;
    context_.queue.enqueueReadBuffer(want_, CL_TRUE, offset, bytes, staging.data(), nullptr,
                                     &event);
    context_.tally.transfer_time += Span(event, event);
    for (size_t at = 0; at < bytes; at += values.size() * element_.size_bytes) {
      const auto decoded = absl::MakeSpan(values).subspan(0, (bytes - at) / element_.size_bytes);
      element_.Decode(&staging[at], decoded);
      for (const double value : decoded) {
        if (value != 0 && std::isfinite(value)) finder.Add(std::abs(value));
        all_nan = all_nan && std::isnan(value);
      }
    }
  }
  if (all_nan && !setup_.has_expected()) {
    throw Fault{v1::TRIAL_STATUS_WRONG_RESULT,
                absl::StrCat("it leaves only NaN in ", layout().name(),
                             "; if it reads that buffer, the role must be \"inout\"")};
  }
  return finder.Median();
}

uint64_t StudyBuffer::Checksum() {
  const uint64_t of_initial = is_input() ? inspector_.Checksum(layout(), initial_) : 0;
  return of_initial << 32 | (is_output() ? inspector_.Checksum(layout(), want_) : 0);
}

void StudyBuffer::Restore() {
  if (!is_input()) return;
  context_.queue.enqueueCopyBuffer(initial_, live_.data(), 0, 0, layout().size_bytes());
}

void StudyBuffer::PrepareForCheck(uint64_t seed) {
  live_.Arm(seed);
  Restore();
  if (!is_input()) inspector_.Poison(layout(), live_.data(), adopted_ ? want_ : cl::Buffer(), seed);
}

void StudyBuffer::CheckUnmodified() {
  if (is_output()) return;
  const Difference difference = inspector_.Compare(layout(), live_.data(), initial_, std::nullopt);
  if (difference.bad_count == 0) return;
  throw Fault{
      v1::TRIAL_STATUS_INPUT_MODIFIED,
      absl::StrCat("it changed the input ", layout().name(), "[", difference.first_bad, "] from ",
                   ElementText(initial_, difference.first_bad), " to ",
                   ElementText(live_.data(), difference.first_bad), "; ", difference.bad_count,
                   " of ", ElementCount(layout()), " elements differ")};
}

void StudyBuffer::CheckOutput(worker::Reply& reply) {
  if (!is_output()) return;
  const Difference difference = inspector_.Compare(layout(), live_.data(), want_, tolerance_);
  if (difference.bad_count == 0) {
    v1::Accuracy& accuracy = *reply.mutable_accuracy();
    accuracy.set_worst_error(std::max(accuracy.worst_error(), difference.worst_error));
    accuracy.set_worst_error_over_tolerance(
        std::max(accuracy.worst_error_over_tolerance(), difference.worst_error_over_tolerance));
    return;
  }
  reply.set_status(v1::TRIAL_STATUS_WRONG_RESULT);
  reply.set_detail(WrongDetail(difference));
  reply.add_fingerprint(ElementValue(live_.data(), difference.first_bad));
  const int64_t last = ElementCount(layout()) - 1;
  for (int k = 0; k <= kFingerprintProbes; ++k) {
    reply.add_fingerprint(ElementValue(live_.data(), last * k / kFingerprintProbes));
  }
}

std::string StudyBuffer::WrongDetail(const Difference& difference) const {
  const uint64_t index = difference.first_bad;
  std::string detail =
      absl::StrCat(layout().name(), "[", index, "] is ", ElementText(live_.data(), index),
                   " but should be ", ElementText(want_, index), "; ", difference.bad_count, " of ",
                   ElementCount(layout()), " elements are wrong");
  if (!element_.is_float()) return detail;
  absl::StrAppendFormat(&detail, "\nThe worst error is %.3g, with atol = %.3g and rtol = %.3g.",
                        difference.worst_error, tolerance_.atol, tolerance_.rtol);
  if (difference.worst_error_over_tolerance <= kNearMiss) {
    absl::StrAppendFormat(&detail,
                          " That is a near miss, %.3g times the tolerance: if this is a sum that "
                          "cancels, give buffer %s its own atol.",
                          difference.worst_error_over_tolerance, layout().name());
  } else if (!is_input() && !(std::abs(ElementValue(live_.data(), index)) < 0x1p15)) {
    detail += " Outputs start as NaN or huge values: was this one left unwritten, or read first?";
  }
  return detail;
}

std::string StudyBuffer::ElementText(const cl::Buffer& buffer, uint64_t index) const {
  std::array<std::byte, sizeof(double)> bytes{};
  context_.queue.enqueueReadBuffer(buffer, CL_TRUE, index * element_.size_bytes,
                                   element_.size_bytes, bytes.data());
  return element_.Text(bytes.data());
}

double StudyBuffer::ElementValue(const cl::Buffer& buffer, uint64_t index) const {
  const expr::Value value = expr::Value::FromText(ElementText(buffer, index));
  return value.is_number() ? value.as_double() : NAN;
}

}  // namespace hone
