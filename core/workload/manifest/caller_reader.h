#ifndef HONE_CORE_WORKLOAD_MANIFEST_CALLER_READER_H_
#define HONE_CORE_WORKLOAD_MANIFEST_CALLER_READER_H_

#include "core/workload/manifest/toml_entry.h"
#include "core/workload/workload.h"

namespace hone {

// Reads the [caller] table of a workload that has its buffers. Errors are thrown, as by TomlEntry.
void ReadCaller(const TomlEntry& table, Workload& workload);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_MANIFEST_CALLER_READER_H_
