#include "daemon/worker/study_buffer.h"

#include <algorithm>
#include <thread>
#include <utility>
#include <vector>

#include "core/base/status.h"

namespace hone {
namespace {

constexpr int64_t kStagingBytes = 16 << 20;

void Write(const Context& context, const cl::Buffer& buffer, size_t offset, size_t bytes,
           const void* data) {
  cl::Event event;
  context.queue.enqueueWriteBuffer(buffer, CL_TRUE, offset, bytes, data, nullptr, &event);
  event.wait();  // A blocking write may return once the host's memory has been read.
  context.tally.transfer_time += Span(event, event);
}

}  // namespace

StudyBuffer::StudyBuffer(const Context& context, Inspector& inspector, worker::BufferSetup setup,
                         int position)
    : context_(context),
      inspector_(inspector),
      setup_(std::move(setup)),
      element_(ElementOf(layout().type())),
      live_(context, layout()) {
  const auto allocate = [&] {
    return cl::Buffer(context.context, CL_MEM_READ_WRITE, layout().size_bytes());
  };
  if (layout().role() != v1::BUFFER_ROLE_OUT) initial_ = allocate();
  if (layout().role() == v1::BUFFER_ROLE_IN) return;
  want_ = allocate();
  const auto compare = [this](const Tolerance& tolerance, worker::Decoy decoy) {
    return inspector_.Compare(layout(), live_.data(), want_, initial_, tolerance, decoy);
  };
  judge_.emplace(setup_, position,
                 OutputJudge::Access{ContentsOf(live_.data()), ContentsOf(want_),
                                     ContentsOf(initial_), compare});
}

void StudyBuffer::Upload(const worker::Upload& upload) {
  Write(context_, upload.expected() ? want_ : initial_, upload.offset(), upload.data().size(),
        upload.data().data());
}

absl::Status StudyBuffer::Generate(const Sizes& sizes, uint64_t seed) {
  adopted_ = false;
  if (setup_.fill().empty()) return absl::OkStatus();
  HONE_ASSIGN_OR_RETURN(const Fill fill, FillOf(setup_, sizes, context_.info, seed));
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

void StudyBuffer::Adopt(const worker::Adopt& request, worker::Reply& reply) {
  if (is_output() && !setup_.has_expected()) inspector_.Exchange(layout(), live_.data(), want_);
  if (judge_) judge_->Adopt(request, reply);
  checksum_ = Checksum();
  adopted_ = true;
}

uint64_t StudyBuffer::Checksum() {
  const uint64_t of_initial = is_input() ? inspector_.Checksum(layout(), initial_) : 0;
  return of_initial << 32 | (is_output() ? inspector_.Checksum(layout(), want_) : 0);
}

void StudyBuffer::Restore() {
  if (!is_input()) return;
  context_.queue.enqueueCopyBuffer(initial_, live_.data(), 0, 0, layout().size_bytes());
}

void StudyBuffer::PrepareForCheck(uint64_t seed, std::optional<int> poison_round) {
  live_.Arm(seed);
  Restore();
  if (is_input() || !poison_round) return;
  inspector_.Poison(layout(), live_.data(), adopted_ ? want_ : cl::Buffer(), seed, *poison_round);
}

void StudyBuffer::CheckUnmodified() {
  if (is_output()) return;
  JudgeInput(layout(), inspector_.CompareBits(layout(), live_.data(), initial_),
             ContentsOf(live_.data()), ContentsOf(initial_));
}

void StudyBuffer::CheckOutput(worker::Reply& reply) {
  if (judge_) judge_->Judge(reply);
}

Contents StudyBuffer::ContentsOf(const cl::Buffer& buffer) const {
  return DeviceContents(context_, buffer);
}

}  // namespace hone
