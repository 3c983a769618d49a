#include "daemon/counter/lazy_buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "core/base/status.h"

namespace hone::counter {
namespace {

constexpr size_t kPageBytes = 16 << 10;

}  // namespace

void LazyBuffer::Unmap::operator()(std::byte* data) const { munmap(data, size_bytes); }

absl::StatusOr<LazyBuffer> LazyBuffer::Create(const v1::Buffer& layout) {
  const auto size_bytes = static_cast<size_t>(layout.size_bytes());
  void* const data = mmap(nullptr, size_bytes, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (data == MAP_FAILED) {
    return absl::ResourceExhaustedError("the host has no room for buffer " + layout.name());
  }
  return LazyBuffer(layout, {static_cast<std::byte*>(data), Unmap{size_bytes}});
}

absl::Status LazyBuffer::SetFill(const worker::BufferSetup& setup, const Sizes& sizes,
                                 const v1::Device& device, uint64_t seed) {
  HONE_ASSIGN_OR_RETURN(generator_, Generator::Create(setup, sizes, device, seed));
  generated_.assign(layout_.size_bytes() / kPageBytes + 1, false);
  return absl::OkStatus();
}

absl::Status LazyBuffer::Upload(const worker::Upload& upload) {
  if (upload.offset() < 0 || upload.offset() + std::ssize(upload.data()) > layout_.size_bytes()) {
    return Invalid("the data does not fit buffer ", layout_.name());
  }
  std::memcpy(data() + upload.offset(), upload.data().data(), upload.data().size());
  return absl::OkStatus();
}

absl::Status LazyBuffer::Touch(size_t offset, size_t size) {
  if (!generator_) return absl::OkStatus();
  for (size_t page = offset / kPageBytes; page * kPageBytes < offset + size; ++page) {
    if (generated_[page]) continue;
    generated_[page] = true;
    const size_t start = page * kPageBytes;
    const size_t length = std::min<size_t>(kPageBytes, layout_.size_bytes() - start);
    HONE_RETURN_IF_ERROR(
        generator_->Write(static_cast<int64_t>(start), {data() + start, length}, /*threads=*/1));
  }
  return absl::OkStatus();
}

}  // namespace hone::counter
