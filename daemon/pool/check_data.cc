#include "daemon/pool/check_data.h"

#include <algorithm>

#include "core/base/status.h"

namespace hone {
namespace {

constexpr size_t kUploadBytes = 8 << 20;
constexpr int64_t kDownloadBytes = 512 << 10;  // A reply may hold 1 MiB.

}  // namespace

absl::Status WorkerBuffers::Upload(int buffer, bool is_answer, absl::string_view bytes,
                                   int64_t start_bytes) {
  if (is_answer && !takes_answers_) return absl::OkStatus();
  worker::Request request;
  worker::Upload& upload = *request.mutable_upload();
  upload.set_buffer(buffer);
  upload.set_expected(is_answer);
  for (size_t offset = 0; offset < bytes.size(); offset += kUploadBytes) {
    upload.set_offset(start_bytes + static_cast<int64_t>(offset));
    upload.set_data(std::string(bytes.substr(offset, kUploadBytes)));
    HONE_RETURN_IF_ERROR(call_(request).status());
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> WorkerBuffers::GetPiece(int buffer, worker::Download::Version version,
                                                    int64_t start_bytes, int64_t end_bytes) {
  worker::Request request;
  worker::Download& download = *request.mutable_download();
  download.set_buffer(buffer);
  download.set_version(version);
  download.set_offset(start_bytes);
  download.set_size_bytes(std::min(kDownloadBytes, end_bytes - start_bytes));
  HONE_ASSIGN_OR_RETURN(worker::Reply reply, call_(request));
  if (std::ssize(reply.data()) == download.size_bytes()) return std::move(*reply.mutable_data());
  return absl::DataLossError("the worker returned a piece of another size");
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
      HONE_RETURN_IF_ERROR(buffers.Upload(k, /*is_answer=*/false, file->array.bytes));
    }
    if (spec.expected)
      HONE_RETURN_IF_ERROR(buffers.Upload(k, /*is_answer=*/true, spec.expected->array.bytes));
  }
  return absl::OkStatus();
}

}  // namespace hone
