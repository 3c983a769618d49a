#ifndef HONE_CORE_WORKLOAD_MANIFEST_BANDS_READER_H_
#define HONE_CORE_WORKLOAD_MANIFEST_BANDS_READER_H_

#include "core/workload/manifest/toml_entry.h"
#include "core/workload/workload.h"

namespace hone {

// Reads a manifest's [bands], and throws unless the buffers can be cut as it says. The rest of
// `workload` must have been read already.
BandsSpec ReadBands(const TomlEntry& table, const Workload& workload);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_MANIFEST_BANDS_READER_H_
