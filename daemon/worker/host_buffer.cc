#include "daemon/worker/host_buffer.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <thread>
#include <utility>

#include "core/base/status.h"

namespace hone {
namespace {

constexpr int64_t kComparedBytes = 16 << 20;

Contents HostContents(const std::vector<std::byte>& bytes) {
  return [&bytes](int64_t offset_bytes, size_t size_bytes, std::byte* out) {
    std::memcpy(out, &bytes[offset_bytes], size_bytes);
  };
}

}  // namespace

HostBuffer::HostBuffer(const Context& context, Inspector& inspector, worker::BufferSetup setup,
                       int position)
    : context_(context), inspector_(inspector), setup_(std::move(setup)) {
  if (layout().role() != v1::BUFFER_ROLE_OUT) initial_.resize(layout().size_bytes());
  if (!is_output()) return;
  live_.resize(layout().size_bytes());
  judge_.emplace(
      setup_, position,
      OutputJudge::Access{HostContents(live_), HostContents(want_), HostContents(initial_),
                          std::bind_front(&HostBuffer::Compare, this)});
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

void HostBuffer::Adopt(const worker::Adopt& request, worker::Reply& reply) {
  if (!judge_) return;
  if (!setup_.has_expected()) {
    want_.resize(live_.size());
    std::swap(live_, want_);
  }
  judge_->Adopt(request, reply);
}

// The pieces that differ at all go to the device, so that every objective has the same judge.
Difference HostBuffer::Compare(const Tolerance& tolerance, worker::Decoy decoy) {
  const int64_t most_bytes = std::min(kComparedBytes, layout().size_bytes());
  const auto allocate = [&] { return cl::Buffer(context_.context, CL_MEM_READ_ONLY, most_bytes); };
  const cl::Buffer got = allocate();
  const cl::Buffer want = allocate();
  const cl::Buffer initial = initial_.empty() ? cl::Buffer() : allocate();
  const bool is_decoy = decoy != worker::DECOY_UNSPECIFIED;
  Difference all;
  v1::Buffer piece = layout();
  for (int64_t offset = 0; offset < layout().size_bytes(); offset += most_bytes) {
    const int64_t bytes = std::min(most_bytes, layout().size_bytes() - offset);
    if (!is_decoy && std::memcmp(&live_[offset], &want_[offset], bytes) == 0) continue;
    context_.queue.enqueueWriteBuffer(got, CL_FALSE, 0, bytes, &live_[offset]);
    context_.queue.enqueueWriteBuffer(want, CL_FALSE, 0, bytes, &want_[offset]);
    if (!initial_.empty()) {
      context_.queue.enqueueWriteBuffer(initial, CL_FALSE, 0, bytes, &initial_[offset]);
    }
    piece.set_size_bytes(bytes);
    const Difference found = inspector_.Compare(piece, got, want, initial, tolerance, decoy);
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

void HostBuffer::CheckOutput(worker::Reply& reply) {
  if (judge_) judge_->Judge(reply);
}

}  // namespace hone
