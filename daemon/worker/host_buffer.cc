#include "daemon/worker/host_buffer.h"

#include <algorithm>
#include <cstring>
#include <thread>
#include <utility>

#include "daemon/status/status.h"

namespace hone {
namespace {

constexpr int64_t kComparedBytes = 16 << 20;

Contents HostContents(const std::vector<std::byte>& bytes) {
  return [&bytes](int64_t offset_bytes, size_t size_bytes, std::byte* out) {
    std::memcpy(out, &bytes[offset_bytes], size_bytes);
  };
}

}  // namespace

HostBuffer::HostBuffer(const Context& context, Inspector& inspector, worker::BufferSetup setup)
    : context_(context), inspector_(inspector), setup_(std::move(setup)) {
  if (layout().role() != v1::BUFFER_ROLE_OUT) initial_.resize(layout().size_bytes());
  if (is_output()) live_.resize(layout().size_bytes());
}

void HostBuffer::Upload(const worker::Upload& upload) {
  if (upload.expected()) want_.resize(layout().size_bytes());
  std::memcpy(&(upload.expected() ? want_ : initial_)[upload.offset()], upload.data().data(),
              upload.data().size());
}

absl::Status HostBuffer::Generate(const Sizes& sizes, uint64_t seed) {
  if (setup_.fill().empty()) return absl::OkStatus();
  HONE_ASSIGN_OR_RETURN(const Fill fill, FillOf(setup_, sizes, context_.info, seed));
  const int threads = static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
  return hone::Generate(fill, 0, absl::MakeSpan(initial_), threads);
}

void HostBuffer::CopyInitial(const Contents& initial) {
  initial(0, initial_.size(), initial_.data());
}

void HostBuffer::Restore() {
  if (layout().role() == v1::BUFFER_ROLE_INOUT) live_ = initial_;
}

void HostBuffer::Adopt() {
  if (!is_output()) return;
  if (!setup_.has_expected()) want_ = live_;
  tolerance_ = ToleranceOf(setup_, HostContents(want_));
}

// The pieces that differ at all go to the device, so that every objective has the same judge.
Difference HostBuffer::Compare() {
  const int64_t most_bytes = std::min(kComparedBytes, layout().size_bytes());
  const cl::Buffer got(context_.context, CL_MEM_READ_ONLY, most_bytes);
  const cl::Buffer want(context_.context, CL_MEM_READ_ONLY, most_bytes);
  Difference all;
  v1::Buffer piece = layout();
  for (int64_t offset = 0; offset < layout().size_bytes(); offset += most_bytes) {
    const int64_t bytes = std::min(most_bytes, layout().size_bytes() - offset);
    if (std::memcmp(&live_[offset], &want_[offset], bytes) == 0) continue;
    context_.queue.enqueueWriteBuffer(got, CL_FALSE, 0, bytes, &live_[offset]);
    context_.queue.enqueueWriteBuffer(want, CL_FALSE, 0, bytes, &want_[offset]);
    piece.set_size_bytes(bytes);
    const Difference found = inspector_.Compare(piece, got, want, tolerance_);
    if (all.bad_count == 0) {
      all.first_bad = found.first_bad + offset / ElementOf(piece.type()).size_bytes;
    }
    all.bad_count += found.bad_count;
    all.worst_error = std::max(all.worst_error, found.worst_error);
    all.worst_error_over_tolerance =
        std::max(all.worst_error_over_tolerance, found.worst_error_over_tolerance);
  }
  return all;
}

void HostBuffer::CheckOutput(worker::Reply& reply) {
  if (!is_output()) return;
  JudgeOutput(layout(), tolerance_, Compare(), HostContents(live_), HostContents(want_), reply);
}

}  // namespace hone
