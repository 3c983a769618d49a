#ifndef HONE_CLIENT_LAYER_BUFFERS_H_
#define HONE_CLIENT_LAYER_BUFFERS_H_

#include <vector>

#include "client/layer/signature.h"

namespace hone::layer {

// Completes the records of the buffers among a kernel's arguments, and gives their total size.
// Throws Refusal if two share memory, or if they pass `limit_bytes` together.
uint64_t DescribeBuffers(const std::vector<ArgumentValue>& arguments, uint64_t limit_bytes,
                         std::vector<ArgumentRecord>& records);

// Whether it, or its parent, was made with CL_MEM_USE_HOST_PTR.
bool UsesHostMemory(cl_mem buffer);

inline cl_mem BufferOf(const ArgumentValue& argument) {
  return reinterpret_cast<cl_mem>(argument.bits);
}

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_BUFFERS_H_
