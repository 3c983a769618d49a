// Lets a T1 file stand in for a manifest.

#ifndef HONE_CORE_WORKLOAD_MANIFEST_T1_READER_H_
#define HONE_CORE_WORKLOAD_MANIFEST_T1_READER_H_

#include <string>

#include "absl/status/statusor.h"
#include "core/exchange/t1.h"
#include "core/workload/files.h"

namespace hone {

// Whether the manifest at `path` is a T1 file.
bool IsT1(const std::string& path);

// Edits the T1 file in `files` so that client and daemon both read it in `dialect`, "kt" or "ktt".
absl::Status SetT1Dialect(Files& files, const std::string& dialect);

// Translates the T1 file in `files`, and adds workload.toml and its data to them as derived files.
absl::StatusOr<T1Translation> DeriveManifest(Files& files);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_MANIFEST_T1_READER_H_
