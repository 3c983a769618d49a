#include "daemon/pool/caller_data.h"

#include <vector>

#include "core/base/status.h"
#include "core/workload/describe.h"

namespace hone {

absl::Status CallerData::LoadFixed(WorkerBuffers& buffers) {
  if (buffers.takes_answers()) {
    draw_ = 0;
    has_answers_ = false;
  }
  return Ask(v1::Question::TOPIC_INPUTS, 0, buffers).status();
}

absl::Status CallerData::LoadDraw(WorkerBuffers& buffers, uint64_t seed) {
  HONE_ASSIGN_OR_RETURN(const std::string scalars, ScalarsOf(study_, seed));
  // The search, whose seed ends in a zero byte, is timed on the caller's own inputs.
  const uint64_t draw = study_.has_fresh_buffers() && (seed & 0xff) != 0 ? seed : 0;
  has_answers_ = has_answers_ && draw == draw_ && scalars == scalars_;
  scalars_ = scalars;
  if (std::exchange(draw_, draw) != draw) {
    HONE_RETURN_IF_ERROR(Ask(v1::Question::TOPIC_INPUTS, draw, buffers).status());
  }
  if (std::exchange(has_answers_, true) ||
      !HasCallersCheck(study_.workload(), CallersCheck::kAnswer)) {
    return absl::OkStatus();
  }
  return Ask(v1::Question::TOPIC_ANSWERS, draw, buffers).status();
}

absl::StatusOr<bool> CallerData::AcceptsOutputs(WorkerBuffers& buffers) {
  if (caller_ == nullptr || !caller_->is_attached()) return NoCallerError();
  if (!HasCallersCheck(study_.workload(), CallersCheck::kVerdict)) return true;
  HONE_ASSIGN_OR_RETURN(const v1::CallerReply reply,
                        Ask(v1::Question::TOPIC_VERDICT, draw_, buffers));
  return reply.accepts();
}

absl::StatusOr<v1::CallerReply> CallerData::Ask(v1::Question::Topic topic, uint64_t draw,
                                                WorkerBuffers& buffers) {
  if (caller_ == nullptr) return NoCallerError();
  v1::AttachResponse message;
  v1::Question& question = *message.mutable_question();
  question.set_topic(topic);
  question.mutable_sizes()->insert(study_.sizes().begin(), study_.sizes().end());
  question.set_draw(draw);
  if (topic != v1::Question::TOPIC_INPUTS) question.set_scalars(scalars_);
  v1::CallerReply reply;
  HONE_RETURN_IF_ERROR(caller_->Exchange(stop_, [&](const CallerStream& stream) {
    if (topic == v1::Question::TOPIC_VERDICT) HONE_RETURN_IF_ERROR(SendOutputs(stream, buffers));
    return stream.write(message) ? ReceiveReply(stream, topic, buffers, reply) : NoCallerError();
  }));
  return reply;
}

absl::Status CallerData::SendOutputs(const CallerStream& stream, WorkerBuffers& buffers) const {
  v1::AttachResponse message;
  v1::BufferPiece& piece = *message.mutable_piece();
  for (int k = 0; k < std::ssize(study_.buffers()); ++k) {
    if (study_.workload().buffers[k].callers_check != CallersCheck::kVerdict) continue;
    const int64_t size_bytes = study_.buffers()[k].buffer().size_bytes();
    piece.set_buffer(k);
    for (int64_t offset = 0; offset < size_bytes; offset += std::ssize(piece.data())) {
      piece.set_offset_bytes(offset);
      HONE_ASSIGN_OR_RETURN(*piece.mutable_data(),
                            buffers.GetPiece(k, worker::Download::GOT, offset, size_bytes));
      if (!stream.write(message)) return NoCallerError();
    }
  }
  return absl::OkStatus();
}

// After a failure it still reads to the reply, so that the next question starts in step.
absl::Status CallerData::ReceiveReply(const CallerStream& stream, v1::Question::Topic topic,
                                      WorkerBuffers& buffers, v1::CallerReply& reply) const {
  const bool is_answer = topic == v1::Question::TOPIC_ANSWERS;
  std::vector<int64_t> wanted_bytes;
  for (size_t k = 0; k < study_.buffers().size(); ++k) {
    const BufferSpec& spec = study_.workload().buffers[k];
    const bool is_wanted = is_answer ? spec.callers_check == CallersCheck::kAnswer
                                     : topic == v1::Question::TOPIC_INPUTS && spec.is_input();
    wanted_bytes.push_back(is_wanted ? study_.buffers()[k].buffer().size_bytes() : 0);
  }
  const absl::Status misfit = FailedPrecondition("the caller's data does not fit the buffers");
  std::vector<int64_t> received_bytes(wanted_bytes.size());
  absl::Status status;
  v1::AttachRequest message;
  while (!message.has_reply()) {
    if (!stream.read(message)) return NoCallerError();
    if (!message.has_piece() || !status.ok()) continue;
    const v1::BufferPiece& piece = message.piece();
    const int k = piece.buffer();
    const bool fits = k >= 0 && k < std::ssize(wanted_bytes) &&
                      piece.offset_bytes() == received_bytes[k] &&
                      (received_bytes[k] += std::ssize(piece.data())) <= wanted_bytes[k];
    status = fits ? buffers.Upload(k, is_answer, piece.data(), piece.offset_bytes()) : misfit;
  }
  reply = message.reply();
  if (!reply.error().empty())
    return FailedPrecondition("the caller says: ", FirstLine(reply.error()));
  return status.ok() && received_bytes != wanted_bytes ? misfit : status;
}

}  // namespace hone
