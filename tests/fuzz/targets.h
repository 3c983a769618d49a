// The fuzzers' targets. Each takes any bytes, and aborts if Hone breaks a promise over them.

#ifndef HONE_TESTS_FUZZ_TARGETS_H_
#define HONE_TESTS_FUZZ_TARGETS_H_

#include <google/protobuf/message.h>

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "core/workload/files.h"
#include "core/workload/study.h"
#include "daemon/store/database.h"

namespace hone::fuzz {

void FuzzExpression(const std::string& input);
void FuzzManifest(const std::string& input);
void FuzzNpy(const std::string& input);
void FuzzT1(const std::string& input);
void FuzzRecorded(const std::string& input);
void FuzzSizes(const std::string& input);
void FuzzImport(const std::string& input);
void FuzzReplies(const std::string& input);
void FuzzSanitizer(const std::string& input);
void FuzzCuda(const std::string& input);
void FuzzMemory(const std::string& input);

[[noreturn]] void Fail(const std::string& promise);

inline void Require(bool holds, const char* promise) {
  if (!holds) Fail(promise);
}

inline void Surely(const absl::Status& status) {
  if (!status.ok()) Fail(status.ToString());
}

template <typename T>
T Surely(absl::StatusOr<T> result) {
  Surely(result.status());
  return *std::move(result);
}

// That `message` can cross gRPC and be printed by --json.
void RequireSendable(const google::protobuf::Message& message);

// Reads the manifest, and asks of it all that `hone check` and a job would.
void UseBundle(Bundle bundle);

// The files in `input`: `first`, then each after a line "--- PATH".
Bundle SplitFiles(const std::string& input, const std::string& first);

// A workload with two candidates and [bands], for the targets that need any.
Bundle SmallBundle();
v1::Device SmallDevice();
const Study& SmallStudy(v1::Objective objective);

// Asks all that a client could of the stored results, and carries them to another database.
void UseResults(Database& database, const Study& study);
absl::Status Import(Database& database, const std::string& file);
std::string Export(Database& database);

}  // namespace hone::fuzz

#endif  // HONE_TESTS_FUZZ_TARGETS_H_
