#include "daemon/worker/judge.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/str_format.h"
#include "daemon/status/status.h"

namespace hone {
namespace {

constexpr int64_t kReadBytes = 16 << 20;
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

// The median of the right output's finite, non-zero magnitudes, or 0 if it has none.
double TypicalMagnitude(const worker::BufferSetup& setup, const Contents& want) {
  const v1::Buffer& layout = setup.buffer();
  const Element& element = ElementOf(layout.type());
  std::vector<std::byte> staging(std::min(kReadBytes, layout.size_bytes()));
  std::array<double, 1024> values{};
  MedianFinder finder;
  bool all_nan = true;
  for (int64_t offset = 0; offset < layout.size_bytes(); offset += kReadBytes) {
    const size_t bytes = std::min(kReadBytes, layout.size_bytes() - offset);
    want(offset, bytes, staging.data());
    for (size_t at = 0; at < bytes; at += values.size() * element.size_bytes) {
      const auto decoded = absl::MakeSpan(values).subspan(0, (bytes - at) / element.size_bytes);
      element.Decode(&staging[at], decoded);
      for (const double value : decoded) {
        if (value != 0 && std::isfinite(value)) finder.Add(std::abs(value));
        all_nan = all_nan && std::isnan(value);
      }
    }
  }
  if (all_nan && !setup.has_expected()) {
    throw Fault{v1::TRIAL_STATUS_WRONG_RESULT,
                absl::StrCat("it leaves only NaN in ", layout.name(),
                             "; if it reads that buffer, the role must be \"inout\"")};
  }
  return finder.Median();
}

std::string ElementText(const v1::Buffer& layout, const Contents& contents, uint64_t index) {
  const Element& element = ElementOf(layout.type());
  std::array<std::byte, sizeof(double)> bytes{};
  contents(static_cast<int64_t>(index) * element.size_bytes, element.size_bytes, bytes.data());
  return element.Text(bytes.data());
}

double ElementValue(const v1::Buffer& layout, const Contents& contents, uint64_t index) {
  const expr::Value value = expr::Value::FromText(ElementText(layout, contents, index));
  return value.is_number() ? value.as_double() : NAN;
}

std::string WrongDetail(const v1::Buffer& layout, const Tolerance& tolerance,
                        const Difference& difference, const Contents& got, const Contents& want) {
  const uint64_t index = difference.first_bad;
  std::string detail =
      absl::StrCat(layout.name(), "[", index, "] is ", ElementText(layout, got, index),
                   " but should be ", ElementText(layout, want, index), "; ", difference.bad_count,
                   " of ", ElementCount(layout), " elements are wrong");
  if (!ElementOf(layout.type()).is_float()) return detail;
  absl::StrAppendFormat(&detail, "\nThe worst error is %.3g, with atol = %.3g and rtol = %.3g.",
                        difference.worst_error, tolerance.atol, tolerance.rtol);
  if (difference.worst_error_over_tolerance <= kNearMiss) {
    absl::StrAppendFormat(&detail,
                          " That is a near miss, %.3g times the tolerance: if this is a sum that "
                          "cancels, give buffer %s its own atol.",
                          difference.worst_error_over_tolerance, layout.name());
  } else if (layout.role() == v1::BUFFER_ROLE_OUT &&
             !(std::abs(ElementValue(layout, got, index)) < 0x1p15)) {
    detail += " Outputs start as NaN or huge values: was this one left unwritten, or read first?";
  }
  return detail;
}

}  // namespace

Contents DeviceContents(const Context& context, const cl::Buffer& buffer) {
  return [&context, buffer](int64_t offset_bytes, size_t size_bytes, std::byte* out) {
    cl::Event event;
    context.queue.enqueueReadBuffer(buffer, CL_TRUE, offset_bytes, size_bytes, out, nullptr,
                                    &event);
    context.tally.transfer_time += Span(event, event);
  };
}

absl::StatusOr<Fill> FillOf(const worker::BufferSetup& setup, const Sizes& sizes,
                            const v1::Device& device, uint64_t seed) {
  std::vector<std::string> names = FixedNames(sizes);
  names.emplace_back("i");
  Fill fill{.fixed = FixedValues(sizes, device),
            .element = ElementOf(setup.buffer().type()),
            .seed = seed};
  fill.formula.where = setup.fill_where();
  HONE_ASSIGN_OR_RETURN(
      fill.formula.expression,
      expr::Expression::Parse(setup.fill(), names, expr::Expression::Randomness::kAllowed));
  return fill;
}

Tolerance ToleranceOf(const worker::BufferSetup& setup, const Contents& want) {
  if (!ElementOf(setup.buffer().type()).is_float()) return {};
  const double typical = TypicalMagnitude(setup, want);
  return {setup.has_atol() ? setup.atol() : setup.rtol() * typical, setup.rtol()};
}

void JudgeInput(const v1::Buffer& layout, const Difference& difference, const Contents& got,
                const Contents& initial) {
  if (difference.bad_count == 0) return;
  throw Fault{v1::TRIAL_STATUS_INPUT_MODIFIED,
              absl::StrCat("it changed the input ", layout.name(), "[", difference.first_bad,
                           "] from ", ElementText(layout, initial, difference.first_bad), " to ",
                           ElementText(layout, got, difference.first_bad), "; ",
                           difference.bad_count, " of ", ElementCount(layout), " elements differ")};
}

void JudgeOutput(const v1::Buffer& layout, const Tolerance& tolerance, const Difference& difference,
                 const Contents& got, const Contents& want, worker::Reply& reply) {
  if (difference.bad_count == 0) {
    v1::Accuracy& accuracy = *reply.mutable_accuracy();
    accuracy.set_worst_error(std::max(accuracy.worst_error(), difference.worst_error));
    accuracy.set_worst_error_over_tolerance(
        std::max(accuracy.worst_error_over_tolerance(), difference.worst_error_over_tolerance));
    return;
  }
  reply.set_status(v1::TRIAL_STATUS_WRONG_RESULT);
  reply.set_detail(WrongDetail(layout, tolerance, difference, got, want));
  reply.add_fingerprint(ElementValue(layout, got, difference.first_bad));
  const int64_t last = ElementCount(layout) - 1;
  for (int k = 0; k <= kFingerprintProbes; ++k) {
    reply.add_fingerprint(ElementValue(layout, got, last * k / kFingerprintProbes));
  }
}

}  // namespace hone
