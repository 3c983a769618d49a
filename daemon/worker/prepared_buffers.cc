#include "daemon/worker/prepared_buffers.h"

#include "absl/strings/str_cat.h"
#include "core/workload/data/element.h"

namespace hone {

absl::Duration PreparedBuffers::Fill(runtime::PlanRunner& runner,
                                     std::vector<runtime::Memory>& memory,
                                     const runtime::CallValues& values, int64_t local_bytes,
                                     int poison_round) {
  const runtime::BoundPlan& plan = runner.plan();
  const size_t count = plan.buffers.size() - plan.first_prepared;
  checksums_.clear();
  if (count == 0) return absl::ZeroDuration();
  buffers_.resize(std::max(buffers_.size(), count));
  runtime::Inspector& inspector = context_.inspector();
  int64_t total_bytes = 0;
  const auto allocate = [&](size_t position, const v1::Buffer& layout,
                            std::vector<runtime::Event>& /*after*/) {
    if ((total_bytes += layout.size_bytes()) > room_bytes_ ||
        layout.size_bytes() + 2 * kGuardBytes > context_.info().max_allocation_bytes()) {
      throw runtime::CandidateFault(
          v1::TRIAL_STATUS_LAUNCH_FAILED,
          absl::StrCat("prepared buffer ", layout.name(), " needs ", layout.size_bytes(),
                       " bytes, which the device cannot hold beside the others"));
    }
    std::optional<GuardedBuffer>& buffer = buffers_[position - plan.first_prepared];
    if (!buffer) buffer.emplace(context_, layout);
    buffer->Reshape(layout);
    buffer->WriteGuards(patterns_());
    inspector.Poison(layout, buffer->data(), {}, patterns_(), poison_round);
    return buffer->data();
  };
  std::vector<runtime::Event> after;
  const std::vector<runtime::Event> events =
      runner.Prepare(context_.queue(), memory, values, after, allocate,
                     [&] { inspector.PoisonLocalMemory(local_bytes, patterns_()); });
  std::vector<std::future<uint32_t>> checksums = QueueChecksums(count);
  context_.queue().Finish();
  for (size_t k = 0; k < count; ++k) {
    buffers_[k].value().CheckGuards();
    checksums_.push_back(checksums[k].get());
  }
  absl::Duration time;
  for (const runtime::Event& event : events) time += context_.device().Elapsed(event, event);
  return time;
}

void PreparedBuffers::AppendTo(std::vector<runtime::Memory>& memory) const {
  for (size_t k = 0; k < checksums_.size(); ++k) memory.push_back(buffers_[k].value().data());
}

std::vector<std::future<uint32_t>> PreparedBuffers::QueueChecksums(size_t count) {
  std::vector<std::future<uint32_t>> checksums;
  for (size_t k = 0; k < count; ++k) {
    const GuardedBuffer& buffer = buffers_[k].value();
    checksums.push_back(context_.inspector().Checksum(buffer.layout(), buffer.data()));
  }
  return checksums;
}

std::future<void> PreparedBuffers::CheckUnchanged() {
  const auto judge = [this](std::vector<std::future<uint32_t>> checksums) {
    for (size_t k = 0; k < checksums.size(); ++k) {
      const GuardedBuffer& buffer = buffers_[k].value();
      buffer.CheckGuards();
      if (checksums[k].get() == checksums_[k]) continue;
      throw runtime::CandidateFault(
          v1::TRIAL_STATUS_INPUT_MODIFIED,
          absl::StrCat("its run changed the prepared buffer ", buffer.layout().name(),
                       ", which later runs would get; write to scratch instead"));
    }
  };
  return std::async(std::launch::deferred, judge, QueueChecksums(checksums_.size()));
}

}  // namespace hone
