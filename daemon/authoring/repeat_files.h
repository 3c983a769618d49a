#ifndef HONE_DAEMON_AUTHORING_REPEAT_FILES_H_
#define HONE_DAEMON_AUTHORING_REPEAT_FILES_H_

#include <functional>
#include <string>

#include "core/workload/target.h"
#include "daemon/tuning/trial_recorder.h"
#include "hone/v1/authoring.pb.h"

namespace hone {

// Which of the buffers' contents the recorder's device has.
enum class Readable : uint8_t { kNone, kInputsAndAnswers, kAll };

// Takes the next piece of the file with this name.
using FileSink = std::function<absl::Status(const std::string& name, std::string content)>;

// Sends the candidate's source and plan, the result, the buffers and scalars as .npy files, and the
// script that repeats the run from those. `compile` is called only for a candidate with a target.
absl::Status SendRepeatFiles(TrialRecorder& recorder, const Candidate& candidate,
                             const v1::TryResult& result, Readable readable,
                             const BinarySource& compile, const FileSink& send);

}  // namespace hone

#endif  // HONE_DAEMON_AUTHORING_REPEAT_FILES_H_
