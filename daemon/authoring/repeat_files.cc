#include "daemon/authoring/repeat_files.h"

#include "core/base/home.h"
#include "core/base/proto_json.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/workload/data/npy.h"

namespace hone {
namespace {

constexpr size_t kFilePieceBytes = 1 << 20;

absl::Status SendText(const std::string& name, const std::string& text, const FileSink& send) {
  for (size_t start = 0; start == 0 || start < text.size(); start += kFilePieceBytes) {
    HONE_RETURN_IF_ERROR(send(name, text.substr(start, kFilePieceBytes)));
  }
  return absl::OkStatus();
}

absl::Status SendJson(const std::string& name, const google::protobuf::Message& message,
                      const FileSink& send) {
  HONE_ASSIGN_OR_RETURN(const std::string json, ProtoJson(message, JsonLayout::kIndented));
  return SendText(name, json, send);
}

std::string NpyHeaderOf(const v1::Buffer& layout) {
  return NpyHeader(ElementOf(layout.type()), layout.shape());
}

absl::Status SendBuffer(TrialRecorder& recorder, int position, worker::Download::Version version,
                        const char* suffix, const FileSink& send) {
  const v1::Buffer& layout = recorder.study().buffers()[position].buffer();
  const std::string name = layout.name() + suffix;
  HONE_RETURN_IF_ERROR(send(name, NpyHeaderOf(layout)));
  for (int64_t start = 0; start < layout.size_bytes();) {
    HONE_ASSIGN_OR_RETURN(std::string piece, recorder.device().ReadPiece(position, version, start));
    start += std::ssize(piece);
    HONE_RETURN_IF_ERROR(send(name, std::move(piece)));
  }
  return absl::OkStatus();
}

absl::Status SendData(TrialRecorder& recorder, const std::string& dataset, Readable readable,
                      const FileSink& send) {
  const Study& study = recorder.study();
  for (int k = 0; k < std::ssize(study.buffers()); ++k) {
    const worker::BufferSetup& setup = study.buffers()[k];
    if (setup.buffer().role() != v1::BUFFER_ROLE_OUT)
      HONE_RETURN_IF_ERROR(SendBuffer(recorder, k, worker::Download::INITIAL, ".npy", send));
    if (setup.buffer().role() == v1::BUFFER_ROLE_IN) continue;
    HONE_RETURN_IF_ERROR(SendBuffer(recorder, k, worker::Download::WANT, ".want.npy", send));
    if (readable == Readable::kAll)
      HONE_RETURN_IF_ERROR(SendBuffer(recorder, k, worker::Download::GOT, ".got.npy", send));
  }
  std::shared_ptr<const Study> sibling;
  if (study.dataset() != nullptr && study.dataset()->name != dataset) {
    HONE_ASSIGN_OR_RETURN(sibling, study.AtSizes(study.sizes(), Listing::kWhole, dataset));
  }
  HONE_ASSIGN_OR_RETURN(const std::string values,
                        ScalarsOf(sibling ? *sibling : study, recorder.seed()));
  for (size_t start = 0; const worker::BufferSetup& setup : study.scalars()) {
    const v1::Buffer& layout = setup.buffer();
    HONE_RETURN_IF_ERROR(send(layout.name() + ".npy",
                              NpyHeaderOf(layout) + values.substr(start, layout.size_bytes())));
    start += layout.size_bytes();
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status SendRepeatFiles(TrialRecorder& recorder, const Candidate& candidate,
                             const v1::TryResult& result, Readable readable,
                             const BinarySource& compile, const FileSink& send) {
  const Language& language = LanguageOf(recorder.study().workload().language);
  if (language.has_standalone_runners) {
    HONE_ASSIGN_OR_RETURN(
        const std::string script,
        ReadTextFile(ProgramFolder() / "../share/hone/repeat.py", kFilePieceBytes));
    HONE_RETURN_IF_ERROR(SendText("repeat.py", script, send));
  }
  // The result says why a candidate has no plan.
  if (absl::StatusOr<v1::Plan> plan = recorder.study().PlanOf(candidate); plan.ok()) {
    if (!plan->target().empty()) {
      // If it does not build, an empty file replaces that of an earlier try.
      const auto binary = compile(recorder.study().device(), *plan);
      HONE_RETURN_IF_ERROR(SendText("kernel.ptx", binary.ok() ? (*binary)->code() : "", send));
    }
    HONE_RETURN_IF_ERROR(SendText(absl::StrCat("kernel", language.extension),
                                  std::exchange(*plan->mutable_source(), ""), send));
    HONE_RETURN_IF_ERROR(SendJson("plan.json", *plan, send));
  }
  if (readable != Readable::kNone)
    HONE_RETURN_IF_ERROR(SendData(recorder, result.study().dataset(), readable, send));
  // This comes last, so that a newer file is one that somebody has edited.
  return SendJson("result.json", result, send);
}

}  // namespace hone
