#include "daemon/worker/device_buffer.h"

#include <algorithm>
#include <thread>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/workload/data/contents.h"
#include "core/workload/data/record.h"

namespace hone {
namespace {

constexpr int64_t kStagingBytes = 16 << 20;
constexpr int64_t kLargestCopiedOnACpuBytes = 64 << 20;

}  // namespace

DeviceBuffer::DeviceBuffer(DeviceContext& context, worker::BufferSetup setup)
    : context_(context), setup_(std::move(setup)), live_(context, layout()) {
  runtime::Device& device = context.device();
  is_only_copy_ = context.info().type() == v1::DEVICE_TYPE_CPU &&
                  layout().role() == v1::BUFFER_ROLE_IN &&
                  layout().size_bytes() > kLargestCopiedOnACpuBytes && !layout().takes_offset() &&
                  !layout().has_image();
  if (layout().role() != v1::BUFFER_ROLE_OUT)
    initial_ = is_only_copy_ ? live_.data() : device.Allocate(layout().size_bytes());
  if (layout().role() != v1::BUFFER_ROLE_IN) want_ = device.Allocate(layout().size_bytes());
  if (layout().takes_offset()) shifted_.emplace(context, layout());
  if (!layout().has_image()) return;
  device.CheckLimits({.buffers = {layout()}});
  image_ = device.AllocateImage(layout());
}

OutputChecker::Access DeviceBuffer::access() {
  return {DeviceContents(context_, live_.data()), DeviceContents(context_, want_),
          DeviceContents(context_, initial_),
          [this](const runtime::Tolerance& tolerance, worker::Decoy decoy) {
            return CompareOutput(context_, layout(), live_.data(), want_, initial_, tolerance,
                                 decoy);
          }};
}

void DeviceBuffer::Upload(const worker::Upload& upload) {
  input_checksum_.reset();
  context_.Write(upload.expected() ? want_ : initial_, upload.offset(),
                 std::as_bytes(std::span(upload.data())));
}

absl::Status DeviceBuffer::Generate(const Sizes& sizes, uint64_t seed) {
  has_right_output_ = false;
  input_checksum_.reset();
  HONE_ASSIGN_OR_RETURN(const std::optional<Generator> generator,
                        Generator::Create(setup_, sizes, context_.info(), seed));
  if (!generator) return absl::OkStatus();
  const int threads = static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
  // A CPU's buffer is the host's memory, so all threads can write straight to it.
  if (context_.info().type() == v1::DEVICE_TYPE_CPU) {
    const auto size_bytes = static_cast<size_t>(layout().size_bytes());
    const std::shared_ptr<std::byte> mapped = context_.queue().MapForWriting(initial_, size_bytes);
    return generator->Write(0, {mapped.get(), size_bytes}, threads);
  }
  if (const std::optional<UniformFill> uniform = generator->AsUniform();
      uniform && context_.inspector().FillUniform(layout(), initial_, uniform->key, uniform->low,
                                                  uniform->high)) {
    return absl::OkStatus();
  }
  std::vector<std::byte> staging(std::min(kStagingBytes, layout().size_bytes()));
  for (int64_t offset = 0; offset < layout().size_bytes(); offset += kStagingBytes) {
    const size_t bytes = std::min(kStagingBytes, layout().size_bytes() - offset);
    HONE_RETURN_IF_ERROR(generator->Write(offset, {staging.data(), bytes}, threads));
    context_.Write(initial_, offset, {staging.data(), bytes});
  }
  return absl::OkStatus();
}

void DeviceBuffer::KeepRightOutput() {
  if (is_output() && !setup_.has_expected())
    context_.inspector().Exchange(layout(), live_.data(), want_);
  checksum_ = Checksum();
  has_right_output_ = true;
}

std::future<uint64_t> DeviceBuffer::Checksum() {
  std::vector<std::future<uint32_t>> parts;
  for (const runtime::Memory& original : {initial_, want_}) {
    if (original) parts.push_back(context_.inspector().Checksum(layout(), original));
  }
  return std::async(std::launch::deferred, [parts = std::move(parts)]() mutable {
    uint64_t both = 0;
    for (std::future<uint32_t>& part : parts) both = both << 32 | part.get();
    return both;
  });
}

void DeviceBuffer::Restore() {
  if (is_only_copy_ && !input_checksum_)
    input_checksum_ = context_.inspector().Checksum(layout(), initial_).get();
  if (!is_input() || is_only_copy_) return;
  context_.queue().Copy(initial_, live_.data(), layout().size_bytes(), {});
  if (image_) context_.queue().Copy(initial_, image_, layout().size_bytes(), {});
}

void DeviceBuffer::PrepareForCheck(uint64_t seed, std::optional<int> poison_round, int64_t offset) {
  live_.WriteGuards(seed);
  Restore();
  if (!is_input() && poison_round) {
    context_.inspector().Poison(layout(), live_.data(),
                                has_right_output_ ? want_ : runtime::Memory(), seed, *poison_round);
  }
  if (image_ && !is_input())
    context_.queue().Copy(live_.elements(), image_, layout().size_bytes(), {});
  if (!shifted_) return;
  shifted_->Reshape(layout(), offset * ItemBytes(layout()));
  shifted_->WriteGuards(seed);
  context_.queue().Copy(live_.data(), shifted_->elements(), layout().size_bytes(), {});
}

void DeviceBuffer::EndCheck() {
  if (image_ && is_output())
    context_.queue().Copy(image_, live_.elements(), layout().size_bytes(), {});
  if (shifted_)
    context_.queue().Copy(shifted_->elements(), live_.data(), layout().size_bytes(), {});
}

std::future<void> DeviceBuffer::CheckUnmodified() {
  if (!is_output() && !is_only_copy_)
    return CheckUnchanged(context_, layout(), live_.data(), initial_);
  return std::async(std::launch::deferred, [this] {
    if (!is_only_copy_ ||
        input_checksum_ == context_.inspector().Checksum(layout(), initial_).get())
      return;
    throw runtime::CandidateFault(v1::TRIAL_STATUS_INPUT_MODIFIED,
                                  "it changed the input " + layout().name(),
                                  runtime::CandidateFault::Damage::kProcess);
  });
}

}  // namespace hone
