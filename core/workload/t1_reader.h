// How a T1 file stands in for a manifest.

#ifndef HONE_CORE_WORKLOAD_T1_READER_H_
#define HONE_CORE_WORKLOAD_T1_READER_H_

#include <string>

#include "absl/status/statusor.h"
#include "core/exchange/t1.h"
#include "core/workload/files.h"
#include "core/workload/workload.h"

namespace hone {

// Whether the manifest at `path` is a T1 file.
bool IsT1(const std::string& path);

// Has the T1 file in `files` read in `dialect`, "kt" or "ktt", here and wherever they are sent.
absl::Status SetT1Dialect(Files& files, const std::string& dialect);

// Translates the T1 file in `files`, to which it adds workload.toml and its data as derived files.
absl::StatusOr<T1Translation> DeriveManifest(Files& files);

// Turns the places in what was read from the derived manifest into places in the T1 file.
void RelocateToT1(const std::string& path, const T1Translation& translation, Workload& workload);
// The same for a text that starts with a place.
std::string RelocateToT1(const std::string& path, const T1Translation& translation,
                         absl::string_view text);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_T1_READER_H_
