// Reads the parts of a manifest that describe kernels. Errors are thrown, as by TomlEntry.

#ifndef HONE_CORE_WORKLOAD_MANIFEST_STRATEGY_READER_H_
#define HONE_CORE_WORKLOAD_MANIFEST_STRATEGY_READER_H_

#include <string>
#include <vector>

#include "core/workload/files.h"
#include "core/workload/manifest/toml_entry.h"
#include "core/workload/workload.h"

namespace hone {

// `workload` must have its sizes and buffers already.
Strategy ReadStrategy(const TomlEntry& table, const Workload& workload, Files& files);
Strategy ReadReference(const TomlEntry& table, const Workload& workload, Files& files);

// Reads the `name` of a workload or a strategy.
std::string ReadName(const TomlEntry& table);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_MANIFEST_STRATEGY_READER_H_
