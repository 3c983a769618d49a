// Finds out what the programs' binaries were built from.

#ifndef HONE_CLIENT_LAYER_BINARIES_H_
#define HONE_CLIENT_LAYER_BINARIES_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/layer/driver.h"
#include "client/layer/records.h"

namespace hone::layer {

// Notes a binary's sources and options, for this session and later ones.
void NoteBinary(std::string_view binary, const KernelRecord& note);
std::optional<KernelRecord> FindNoteOfBinary(std::string_view binary);

// The sizes of a built program's binaries, one for each of its devices. Empty on failure.
std::vector<size_t> BinarySizes(cl_program program);

// Looks for the source of `program`, which has been built from `binary` for `device`.
//
// A program that takes a binary from its cache has found it there by the source, so that is still
// in its memory. A text counts only if the driver builds the same binary from it with these
// options. It comes without its comments, and ends in kFoundInMemory. Returns nothing if there is
// none, or at once if several searches have found none.
std::optional<std::string> RecoverSource(cl_program program, cl_device_id device,
                                         std::string_view binary, const std::string& options);

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_BINARIES_H_
