#ifndef HONE_CORE_WORKLOAD_MANIFEST_TABLE_READER_H_
#define HONE_CORE_WORKLOAD_MANIFEST_TABLE_READER_H_

#include "core/workload/files.h"
#include "core/workload/manifest/toml_entry.h"
#include "core/workload/workload.h"

namespace hone {

// Reads the lists of numbers in a manifest's [tables], and gives the workload their digests. Errors
// are thrown, as by TomlEntry.
expr::Constants ReadTables(const TomlEntry& table, Workload& workload, Files& files);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_MANIFEST_TABLE_READER_H_
