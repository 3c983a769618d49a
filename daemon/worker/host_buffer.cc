#include "daemon/worker/host_buffer.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <thread>
#include <utility>

#include "core/base/status.h"
#include "core/workload/data/contents.h"

namespace hone {

HostBuffer::HostBuffer(DeviceContext& context, worker::BufferSetup setup)
    : context_(context), setup_(std::move(setup)) {
  if (layout().role() != v1::BUFFER_ROLE_OUT) versions_.initial.resize(layout().size_bytes());
  if (is_output()) versions_.got.resize(layout().size_bytes());
}

void HostBuffer::Upload(const worker::Upload& upload) {
  if (upload.expected()) versions_.want.resize(layout().size_bytes());
  std::memcpy(&(upload.expected() ? versions_.want : versions_.initial)[upload.offset()],
              upload.data().data(), upload.data().size());
}

absl::Status HostBuffer::Generate(const Sizes& sizes, uint64_t seed) {
  HONE_ASSIGN_OR_RETURN(const std::optional<Generator> generator,
                        Generator::Create(setup_, sizes, context_.info(), seed));
  if (!generator) return absl::OkStatus();
  const int threads = static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
  return generator->Write(0, absl::MakeSpan(versions_.initial), threads);
}

void HostBuffer::CopyInitial(const Contents& initial) {
  if (!versions_.initial.empty()) initial(0, versions_.initial.size(), versions_.initial.data());
}

void HostBuffer::Restore() {
  if (layout().role() == v1::BUFFER_ROLE_INOUT) versions_.got = versions_.initial;
}

void HostBuffer::KeepRightOutput() {
  if (!is_output() || setup_.has_expected()) return;
  versions_.want.resize(versions_.got.size());
  std::swap(versions_.got, versions_.want);
}

}  // namespace hone
