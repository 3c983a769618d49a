#include "client/cpp/attachment.h"

#include "client/cpp/plain_json.h"
#include "core/base/status.h"

namespace hone::library {

absl::StatusOr<std::string> Attachment::Receive() {
  v1::AttachResponse response;
  HONE_RETURN_IF_ERROR(call_->Receive(response));
  bytes_.clear();
  if (response.has_piece()) bytes_.swap(*response.mutable_piece()->mutable_data());
  if (response.has_question()) bytes_.swap(*response.mutable_question()->mutable_scalars());
  return PlainJson(response).dump();
}

}  // namespace hone::library
