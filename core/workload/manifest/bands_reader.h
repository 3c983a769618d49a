#ifndef HONE_CORE_WORKLOAD_MANIFEST_BANDS_READER_H_
#define HONE_CORE_WORKLOAD_MANIFEST_BANDS_READER_H_

#include "absl/status/statusor.h"
#include "core/workload/manifest/toml_entry.h"
#include "core/workload/workload.h"

namespace hone {

// Reads a manifest's [bands], and fails unless the buffers can be cut as it says. The rest of
// `workload` must have been read already.
absl::StatusOr<BandsSpec> ReadBands(const TomlEntry& table, const Workload& workload);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_MANIFEST_BANDS_READER_H_
