#ifndef HONE_CLIENT_LAYER_FILE_IO_H_
#define HONE_CLIENT_LAYER_FILE_IO_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hone::layer {

// Whether `ulimit -f` allows a file of this size. Exceeding it would kill the user's program.
bool MayGrowTo(uint64_t size_bytes);
// Creates the file if necessary. False, with errno set, on failure.
bool AppendToFile(const std::string& path, std::string_view bytes);
// False unless the file has all the requested bytes.
bool ReadFileAt(const std::string& path, uint64_t offset, char* data, size_t size_bytes);
// Reads only a regular file, so that it never drains a pipe that the compiler will read.
std::optional<std::string> ReadWholeFile(const std::string& path, uint64_t limit_bytes);

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_FILE_IO_H_
