#include "daemon/worker/output_checker.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/status.h"
#include "core/workload/study.h"

namespace hone {
namespace {

constexpr int kFingerprintProbes = 32;
constexpr int64_t kComparedBytes = 16 << 20;
constexpr double kNearMiss = 100;  // Times the tolerance.
constexpr uint64_t kFewElements = 32;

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

// The pieces that differ at all go to the device, so that every objective compares alike.
runtime::Difference CompareOnHost(DeviceContext& context, const v1::Buffer& layout,
                                  const HostVersions& versions, const runtime::Tolerance& tolerance,
                                  worker::Decoy decoy) {
  const int64_t most_bytes = std::min(kComparedBytes, layout.size_bytes());
  runtime::Device& device = context.device();
  const runtime::Memory got = device.Allocate(most_bytes);
  const runtime::Memory want = device.Allocate(most_bytes);
  const runtime::Memory initial =
      versions.initial.empty() ? runtime::Memory() : device.Allocate(most_bytes);
  const bool is_decoy = decoy != worker::DECOY_UNSPECIFIED;
  runtime::Difference all;
  v1::Buffer piece = layout;
  for (int64_t offset = 0; offset < layout.size_bytes(); offset += most_bytes) {
    const int64_t bytes = std::min(most_bytes, layout.size_bytes() - offset);
    if (!is_decoy && std::memcmp(&versions.got[offset], &versions.want[offset], bytes) == 0)
      continue;
    context.queue().Write(got, 0, std::span(versions.got).subspan(offset, bytes), {});
    context.queue().Write(want, 0, std::span(versions.want).subspan(offset, bytes), {});
    if (initial)
      context.queue().Write(initial, 0, std::span(versions.initial).subspan(offset, bytes), {});
    piece.set_size_bytes(bytes);
    const runtime::Difference found =
        CompareOutput(context, piece, got, want, initial, tolerance, decoy).get();
    if (all.bad_count == 0) {
      all.first_bad = found.first_bad + offset / ElementOf(piece.type()).size_bytes;
    }
    all.bad_count += found.bad_count;
    all.far_count += found.far_count;
    all.worst_error = std::max(all.worst_error, found.worst_error);
    all.worst_error_over_tolerance =
        std::max(all.worst_error_over_tolerance, found.worst_error_over_tolerance);
  }
  return all;
}

}  // namespace

Contents DeviceContents(DeviceContext& context, const runtime::Memory& buffer) {
  return [&context, buffer](int64_t offset_bytes, size_t size_bytes, std::byte* out) {
    context.Read(buffer, offset_bytes, {out, size_bytes});
  };
}

Contents HostContents(const std::vector<std::byte>& bytes) {
  return [&bytes](int64_t offset_bytes, size_t size_bytes, std::byte* out) {
    std::memcpy(out, &bytes[offset_bytes], size_bytes);
  };
}

std::future<void> CheckUnchanged(DeviceContext& context, const v1::Buffer& layout,
                                 const runtime::Memory& got, const runtime::Memory& initial) {
  const auto judge = [&](std::future<runtime::Difference> compared) {
    const runtime::Difference difference = compared.get();
    if (difference.bad_count == 0) return;
    const auto text_in = [&](const runtime::Memory& memory) {
      return ElementText(layout, DeviceContents(context, memory), difference.first_bad);
    };
    throw runtime::CandidateFault(
        v1::TRIAL_STATUS_INPUT_MODIFIED,
        absl::StrCat("it changed the input ", layout.name(), "[", difference.first_bad, "] from ",
                     text_in(initial), " to ", text_in(got), "; ", difference.bad_count, " of ",
                     ElementCount(layout), " elements differ"));
  };
  return std::async(std::launch::deferred, judge,
                    context.inspector().Compare(layout, runtime::CompareMode::kBits, got, initial));
}

std::future<runtime::Difference> CompareOutput(DeviceContext& context, const v1::Buffer& layout,
                                               const runtime::Memory& got,
                                               const runtime::Memory& want,
                                               const runtime::Memory& initial,
                                               const runtime::Tolerance& tolerance,
                                               worker::Decoy decoy) {
  runtime::CompareMode comparison = runtime::CompareMode::kValues;
  if (decoy == worker::DECOY_ZEROS) comparison = runtime::CompareMode::kZeros;
  if (decoy == worker::DECOY_DOUBLED) comparison = runtime::CompareMode::kDoubled;
  return context.inspector().Compare(layout, comparison,
                                     decoy == worker::DECOY_UNTOUCHED ? initial : got, want,
                                     initial, tolerance);
}

OutputChecker::Access OutputChecker::OnHost(DeviceContext& context, const v1::Buffer& layout,
                                            const HostVersions& versions) {
  return {HostContents(versions.got), HostContents(versions.want), HostContents(versions.initial),
          [&](const runtime::Tolerance& tolerance, worker::Decoy decoy) {
            return std::async(std::launch::deferred, [&, tolerance, decoy] {
              return CompareOnHost(context, layout, versions, tolerance, decoy);
            });
          }};
}

OutputChecker::OutputChecker(worker::BufferSetup setup, int position, Access access)
    : setup_(std::move(setup)), position_(position), access_(std::move(access)) {}

void OutputChecker::RunReference(const worker::RunReference& request, worker::Reply& reply) {
  const bool is_updated = layout().role() == v1::BUFFER_ROLE_INOUT;
  if (!setup_.has_expected() && IsAllNan(layout(), access_.want)) {
    throw runtime::CandidateFault(
        v1::TRIAL_STATUS_WRONG_RESULT,
        absl::StrCat("it leaves only NaN in ", layout().name(), ", which checks nothing; ",
                     is_updated ? "choose inputs that give numbers"
                                : "if it reads that buffer, the role must be \"inout\""));
  }
  const double factor = request.tolerance_factors(position_);
  tolerance_ = ToleranceOf(setup_, factor, access_.want, access_.initial);
  is_tightened_ = factor < 1;
  const bool had_previous = std::exchange(has_previous_, !setup_.has_expected());
  if (!request.try_decoys()) return;
  TryDecoy(worker::DECOY_ZEROS, reply);
  if (is_updated) TryDecoy(worker::DECOY_UNTOUCHED, reply);
  if (!HasDefaultTolerance(setup_)) return;
  TryDecoy(worker::DECOY_DOUBLED, reply);
  TryFlatDecoy(reply);
  if (had_previous) TryDecoy(worker::DECOY_OTHER_INPUTS, reply);
}

void OutputChecker::TryDecoy(worker::Decoy decoy, worker::Reply& reply) const {
  const runtime::Difference difference = access_.compare(tolerance_, decoy).get();
  if (difference.far_count == 0) return;
  const bool differs_in_few = difference.far_count < kFewElements;
  // A few long sums differ between two draws by chance, often by little more than a plain
  // reference's own rounding, so it is enough that most of them are outside the tolerance.
  const bool rejects_few_sums = decoy == worker::DECOY_OTHER_INPUTS && differs_in_few &&
                                2 * difference.bad_count >= difference.far_count;
  const bool is_measured = ElementOf(layout().type()).is_float() && !rejects_few_sums;
  ReportDecoy(decoy, is_measured ? difference.worst_error_over_tolerance : INFINITY, reply)
      .set_differs_in_few(differs_in_few);
}

void OutputChecker::TryFlatDecoy(worker::Reply& reply) const {
  if (tolerance_.spread <= tolerance_.few_ulps * tolerance_.median) return;
  ReportDecoy(worker::DECOY_FLAT,
              tolerance_.spread / (tolerance_.atol + tolerance_.rtol * tolerance_.median), reply);
}

worker::DecoyResult& OutputChecker::ReportDecoy(worker::Decoy decoy, double error_over_tolerance,
                                                worker::Reply& reply) const {
  // A narrow float's rtol leaves no room for the whole margin, even where the median is doubled.
  const double margin = 1 / std::clamp(4 * setup_.rtol(), 1 / kDecoyMargin, 1.0);
  worker::DecoyResult& result = *reply.mutable_run()->add_decoys();
  result.set_buffer(position_);
  result.set_decoy(decoy);
  if (error_over_tolerance <= margin) result.set_error_over_tolerance(error_over_tolerance);
  return result;
}

std::string OutputChecker::Explain(const runtime::Difference& difference) const {
  const uint64_t index = difference.first_bad;
  if (layout().partial() &&
      ElementText(layout(), access_.want, index) == ElementText(layout(), access_.initial, index)) {
    return absl::StrCat("it wrote ", layout().name(), "[", index,
                        "], which the reference leaves untouched; ", difference.bad_count, " of ",
                        ElementCount(layout()), " elements are wrong");
  }
  std::string detail =
      absl::StrCat(layout().name(), "[", index, "] is ", ElementText(layout(), access_.got, index),
                   " but should be ", ElementText(layout(), access_.want, index), "; ",
                   difference.bad_count, " of ", ElementCount(layout()), " elements are wrong");
  if (!ElementOf(layout().type()).is_float()) return detail;
  const double want = ElementValue(layout(), access_.want, index);
  const double got = ElementValue(layout(), access_.got, index);
  const char* stricter = nullptr;
  if (std::abs(got - want) <= tolerance_.atol + tolerance_.rtol * std::abs(want)) {
    if (tolerance_.by_change) stricter = "an inout buffer is also judged by its change";
    if (std::abs(want) < tolerance_.tiny_limit)
      stricter = "elements far below the rest have a smaller atol";
  }
  if (is_tightened_)
    stricter = "the default tolerance was tightened, since a wrong output came too near it";
  // The first line is often all that is shown.
  if (stricter != nullptr)
    absl::StrAppend(&detail, "; ", stricter, ", unless atol and rtol are stated");
  absl::StrAppendFormat(&detail, "\nThe worst error is %.3g, with atol = %.3g and rtol = %.3g.",
                        difference.worst_error, tolerance_.atol, tolerance_.rtol);
  if (difference.worst_error_over_tolerance <= kNearMiss) {
    absl::StrAppendFormat(&detail,
                          " That is a near miss, %.3g times the tolerance: if this is a sum that "
                          "cancels, give buffer %s its own atol.",
                          difference.worst_error_over_tolerance, layout().name());
  } else if ((layout().role() == v1::BUFFER_ROLE_OUT || layout().partial()) &&
             (got == 0 || !(std::abs(got) < 0x1p15))) {
    detail +=
        " Outputs start as NaN, zero or huge values: was this one left unwritten, or read first?";
  }
  return detail;
}

std::future<void> OutputChecker::Check(worker::Reply& reply) const {
  return std::async(
      std::launch::deferred,
      [this, &reply](std::future<runtime::Difference> compared) { Report(compared.get(), reply); },
      access_.compare(tolerance_, worker::DECOY_UNSPECIFIED));
}

void OutputChecker::Report(const runtime::Difference& difference, worker::Reply& reply) const {
  if (difference.bad_count == 0) {
    v1::Accuracy& accuracy = *reply.mutable_run()->mutable_accuracy();
    accuracy.set_worst_error(std::max(accuracy.worst_error(), difference.worst_error));
    accuracy.set_worst_error_over_tolerance(
        std::max(accuracy.worst_error_over_tolerance(), difference.worst_error_over_tolerance));
    return;
  }
  reply.set_status(v1::TRIAL_STATUS_WRONG_RESULT);
  reply.set_detail(Explain(difference));
  reply.mutable_run()->add_fingerprint(ElementValue(layout(), access_.got, difference.first_bad));
  const int64_t last = ElementCount(layout()) - 1;
  for (int k = 0; k <= kFingerprintProbes; ++k) {
    reply.mutable_run()->add_fingerprint(
        ElementValue(layout(), access_.got, last * k / kFingerprintProbes));
  }
  v1::Vote& vote = *reply.mutable_run()->mutable_vote();
  vote.set_buffer(layout().name());
  vote.set_index(difference.first_bad);
  if (layout().role() != v1::BUFFER_ROLE_INOUT) return;
  // It has no vote if it is wrong in just the way that the untouched buffer is.
  const runtime::Difference untouched = access_.compare(tolerance_, worker::DECOY_UNTOUCHED).get();
  vote.set_abstains(untouched.bad_count == difference.bad_count &&
                    untouched.first_bad == difference.first_bad &&
                    untouched.worst_error == difference.worst_error &&
                    ElementText(layout(), access_.got, difference.first_bad) ==
                        ElementText(layout(), access_.initial, difference.first_bad));
}

}  // namespace hone
