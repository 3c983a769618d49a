// Reads the parts of a manifest that describe data. Errors are thrown, as by TomlEntry.

#ifndef HONE_CORE_WORKLOAD_MANIFEST_BUFFER_READER_H_
#define HONE_CORE_WORKLOAD_MANIFEST_BUFFER_READER_H_

#include <string>
#include <vector>

#include "core/workload/files.h"
#include "core/workload/manifest/toml_entry.h"
#include "core/workload/workload.h"

namespace hone {

// A file in a workload's bundle whose [datasets] replace the manifest's.
inline constexpr const char* kConstantsFile = ".hone-constants";

// Reads the structs, buffers, scalars and datasets of a workload that has its sizes.
void ReadData(const TomlEntry& root, Workload& workload, Files& files);

// Reads the name, type and shape, which all kinds of buffer have. The first extent may use an
// element of one of `counts`.
BufferSpec ReadLayout(const TomlEntry& table, const std::vector<std::string>& names,
                      const Workload& workload, const std::vector<BufferSpec>& counts = {});

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_MANIFEST_BUFFER_READER_H_
