#include "daemon/pool/check_data.h"

#include <algorithm>

#include "core/base/status.h"

namespace hone {
namespace {

constexpr size_t kUploadBytes = 8 << 20;
constexpr int64_t kDownloadBytes = 512 << 10;  // A reply may hold 1 MiB.

}  // namespace

absl::Status WorkerBuffers::Upload(int buffer, bool is_answer, absl::string_view bytes) {
  worker::Request request;
  worker::Upload& upload = *request.mutable_upload();
  upload.set_buffer(buffer);
  upload.set_expected(is_answer);
  for (size_t offset = 0; offset < bytes.size(); offset += kUploadBytes) {
    upload.set_offset(static_cast<int64_t>(offset));
    upload.set_data(std::string(bytes.substr(offset, kUploadBytes)));
    HONE_RETURN_IF_ERROR(call_(request).status());
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> WorkerBuffers::Get(int buffer, bool output, int64_t size_bytes) {
  worker::Request request;
  worker::Download& download = *request.mutable_download();
  download.set_buffer(buffer);
  download.set_output(output);
  std::string bytes;
  while (std::ssize(bytes) < size_bytes) {
    download.set_offset(std::ssize(bytes));
    download.set_size_bytes(std::min(kDownloadBytes, size_bytes - std::ssize(bytes)));
    HONE_ASSIGN_OR_RETURN(const worker::Reply reply, call_(request));
    if (std::ssize(reply.data()) != download.size_bytes()) {
      return absl::DataLossError("the worker returned a piece of another size");
    }
    bytes += reply.data();
  }
  return bytes;
}

absl::Status ManifestData::LoadFixed(WorkerBuffers& buffers) {
  if (!study_.has_files() && !NeedsData(study_.workload())) return absl::OkStatus();
  HONE_ASSIGN_OR_RETURN(const std::shared_ptr<const Workload> workload,
                        WithData(study_.workload()));
  const Dataset* dataset = dataset_;
  if (dataset != nullptr)
    dataset = &workload->datasets.at(dataset - study_.workload().datasets.data());
  for (int k = 0; k < std::ssize(workload->buffers); ++k) {
    const BufferSpec& spec = workload->buffers[k];
    if (const DataFile* file = InputFile(*workload, dataset, k)) {
      HONE_RETURN_IF_ERROR(buffers.SetInput(k, file->array.bytes));
    }
    if (spec.expected) HONE_RETURN_IF_ERROR(buffers.SetAnswer(k, spec.expected->array.bytes));
  }
  return absl::OkStatus();
}

}  // namespace hone
