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

HostBuffer::HostBuffer(DeviceContext& context, worker::BufferSetup setup, int position)
    : context_(context), setup_(std::move(setup)) {
  if (layout().role() != v1::BUFFER_ROLE_OUT) initial_.resize(layout().size_bytes());
  if (!is_output()) return;
  live_.resize(layout().size_bytes());
  checker_.emplace(
      setup_, position,
      OutputChecker::Access{HostContents(live_), HostContents(want_), HostContents(initial_),
                            std::bind_front(&HostBuffer::Compare, this)});
}

Contents HostBuffer::ContentsOf(bool output) const {
  return HostContents(output ? live_ : initial_);
}

void HostBuffer::Upload(const worker::Upload& upload) {
  if (upload.expected()) want_.resize(layout().size_bytes());
  std::memcpy(&(upload.expected() ? want_ : initial_)[upload.offset()], upload.data().data(),
              upload.data().size());
}

absl::Status HostBuffer::Generate(const Sizes& sizes, uint64_t seed) {
  if (setup_.fill().empty()) return absl::OkStatus();
  HONE_ASSIGN_OR_RETURN(const Fill fill, FillOf(setup_, sizes, context_.info(), seed));
  const int threads = static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
  return hone::Generate(fill, 0, absl::MakeSpan(initial_), threads);
}

void HostBuffer::CopyInitial(const Contents& initial) {
  if (!initial_.empty()) initial(0, initial_.size(), initial_.data());
}

void HostBuffer::Restore() {
  if (layout().role() == v1::BUFFER_ROLE_INOUT) live_ = initial_;
}

void HostBuffer::RunReference(const worker::RunReference& request, worker::Reply& reply) {
  if (!checker_) return;
  if (!setup_.has_expected()) {
    want_.resize(live_.size());
    std::swap(live_, want_);
  }
  checker_->RunReference(request, reply);
}

// The pieces that differ at all go to the device, so that every objective compares alike.
runtime::Difference HostBuffer::Compare(const runtime::Tolerance& tolerance, worker::Decoy decoy) {
  const int64_t most_bytes = std::min(kComparedBytes, layout().size_bytes());
  runtime::Device& device = context_.device();
  const runtime::Memory got = device.Allocate(most_bytes);
  const runtime::Memory want = device.Allocate(most_bytes);
  const runtime::Memory initial =
      initial_.empty() ? runtime::Memory() : device.Allocate(most_bytes);
  const bool is_decoy = decoy != worker::DECOY_UNSPECIFIED;
  runtime::Difference all;
  v1::Buffer piece = layout();
  for (int64_t offset = 0; offset < layout().size_bytes(); offset += most_bytes) {
    const int64_t bytes = std::min(most_bytes, layout().size_bytes() - offset);
    if (!is_decoy && std::memcmp(&live_[offset], &want_[offset], bytes) == 0) continue;
    context_.queue().Write(got, 0, std::span(live_).subspan(offset, bytes), {});
    context_.queue().Write(want, 0, std::span(want_).subspan(offset, bytes), {});
    if (initial) context_.queue().Write(initial, 0, std::span(initial_).subspan(offset, bytes), {});
    piece.set_size_bytes(bytes);
    const runtime::Difference found =
        CompareOutput(context_, piece, got, want, initial, tolerance, decoy);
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
  if (checker_) checker_->Check(reply);
}

}  // namespace hone
