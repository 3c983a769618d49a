#include "daemon/worker/device_buffer.h"

#include <algorithm>
#include <thread>
#include <utility>
#include <vector>

#include "core/base/status.h"

namespace hone {
namespace {

constexpr int64_t kStagingBytes = 16 << 20;

}  // namespace

DeviceBuffer::DeviceBuffer(DeviceContext& context, worker::BufferSetup setup, int position)
    : context_(context), setup_(std::move(setup)), live_(context, layout()) {
  runtime::Device& device = context.device();
  if (layout().role() != v1::BUFFER_ROLE_OUT) initial_ = device.Allocate(layout().size_bytes());
  if (layout().role() == v1::BUFFER_ROLE_IN) return;
  want_ = device.Allocate(layout().size_bytes());
  const auto compare = [this](const runtime::Tolerance& tolerance, worker::Decoy decoy) {
    return CompareOutput(context_, layout(), live_.data(), want_, initial_, tolerance, decoy);
  };
  checker_.emplace(
      setup_, position,
      OutputChecker::Access{DeviceContents(context, live_.data()), DeviceContents(context, want_),
                            DeviceContents(context, initial_), compare});
}

void DeviceBuffer::Upload(const worker::Upload& upload) {
  context_.Write(upload.expected() ? want_ : initial_, upload.offset(),
                 std::as_bytes(std::span(upload.data())));
}

absl::Status DeviceBuffer::Generate(const Sizes& sizes, uint64_t seed) {
  has_right_output_ = false;
  if (setup_.fill().empty()) return absl::OkStatus();
  HONE_ASSIGN_OR_RETURN(const Fill fill, FillOf(setup_, sizes, context_.info(), seed));
  const int threads = static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
  // A CPU's buffer is the host's memory, so all threads can write straight to it.
  if (context_.info().type() == v1::DEVICE_TYPE_CPU) {
    const auto size_bytes = static_cast<size_t>(layout().size_bytes());
    const std::shared_ptr<std::byte> mapped = context_.queue().MapForWriting(initial_, size_bytes);
    return hone::Generate(fill, 0, {mapped.get(), size_bytes}, threads);
  }
  if (const std::optional<UniformFill> uniform = AsUniform(fill);
      uniform && context_.inspector().FillUniform(layout(), initial_, uniform->key, uniform->low,
                                                  uniform->high)) {
    return absl::OkStatus();
  }
  std::vector<std::byte> staging(std::min(kStagingBytes, layout().size_bytes()));
  for (int64_t offset = 0; offset < layout().size_bytes(); offset += kStagingBytes) {
    const size_t bytes = std::min(kStagingBytes, layout().size_bytes() - offset);
    HONE_RETURN_IF_ERROR(
        hone::Generate(fill, offset / fill.element.size_bytes, {staging.data(), bytes}, threads));
    context_.Write(initial_, offset, {staging.data(), bytes});
  }
  return absl::OkStatus();
}

void DeviceBuffer::RunReference(const worker::RunReference& request, worker::Reply& reply) {
  if (is_output() && !setup_.has_expected())
    context_.inspector().Exchange(layout(), live_.data(), want_);
  if (checker_) checker_->RunReference(request, reply);
  checksum_ = Checksum();
  has_right_output_ = true;
}

uint64_t DeviceBuffer::Checksum() {
  const uint64_t of_initial = is_input() ? context_.inspector().Checksum(layout(), initial_) : 0;
  return of_initial << 32 | (is_output() ? context_.inspector().Checksum(layout(), want_) : 0);
}

void DeviceBuffer::Restore() {
  if (!is_input()) return;
  context_.queue().Copy(initial_, live_.data(), layout().size_bytes(), {});
}

void DeviceBuffer::PrepareForCheck(uint64_t seed, std::optional<int> poison_round) {
  live_.WriteGuards(seed);
  Restore();
  if (is_input() || !poison_round) return;
  context_.inspector().Poison(layout(), live_.data(), has_right_output_ ? want_ : runtime::Memory(),
                              seed, *poison_round);
}

void DeviceBuffer::CheckUnmodified() {
  if (!is_output()) RequireUnchanged(context_, layout(), live_.data(), initial_);
}

void DeviceBuffer::CheckOutput(worker::Reply& reply) {
  if (checker_) checker_->Check(reply);
}

}  // namespace hone
