#include "client/layer/buffers.h"

namespace hone::layer {
namespace {

// The bytes that a buffer occupies within `root`, or in host memory if `root` is null.
struct MemoryRange {
  const std::string* name;
  cl_mem root;
  uint64_t begin;
  uint64_t size_bytes;

  bool Overlaps(const MemoryRange& other) const {
    return root == other.root && begin < other.begin + other.size_bytes &&
           other.begin < begin + size_bytes;
  }
};

MemoryRange RangeOf(cl_mem buffer, const ArgumentRecord& record) {
  const auto query = driver.clGetMemObjectInfo;
  cl_mem parent = Info<cl_mem>(query, buffer, CL_MEM_ASSOCIATED_MEMOBJECT);
  MemoryRange range{&record.name, parent != nullptr ? parent : buffer,
                    Info<size_t>(query, buffer, CL_MEM_OFFSET), record.size_bytes};
  if ((Info<cl_mem_flags>(query, range.root, CL_MEM_FLAGS) & CL_MEM_USE_HOST_PTR) != 0) {
    range.begin += Info<uintptr_t>(query, range.root, CL_MEM_HOST_PTR);
    range.root = nullptr;
  }
  return range;
}

std::string Mebibytes(uint64_t bytes) {
  return std::to_string((bytes + (1 << 20) - 1) >> 20) + " MiB";
}

}  // namespace

bool UsesHostMemory(cl_mem buffer) { return RangeOf(buffer, {}).root == nullptr; }

uint64_t DescribeBuffers(const std::vector<ArgumentValue>& arguments, uint64_t limit_bytes,
                         std::vector<ArgumentRecord>& records) {
  std::vector<MemoryRange> ranges;
  uint64_t total_bytes = 0;
  for (size_t k = 0; k < records.size(); ++k) {
    ArgumentRecord& record = records[k];
    if (record.kind != ArgumentRecord::Kind::kBuffer) continue;
    cl_mem buffer = BufferOf(arguments[k]);
    if (Info<cl_mem_object_type>(driver.clGetMemObjectInfo, buffer, CL_MEM_TYPE) !=
        CL_MEM_OBJECT_BUFFER) {
      throw CaptureRefusal{"argument " + record.name + " is an image or a pipe"};
    }
    const auto flags = Info<cl_mem_flags>(driver.clGetMemObjectInfo, buffer, CL_MEM_FLAGS);
    record.read_only = record.read_only || (flags & CL_MEM_READ_ONLY) != 0;
    record.overwritten =
        record.overwritten || (!record.read_only && (flags & CL_MEM_WRITE_ONLY) != 0);
    record.size_bytes = Info<size_t>(driver.clGetMemObjectInfo, buffer, CL_MEM_SIZE);
    total_bytes += record.size_bytes;
    const MemoryRange range = RangeOf(buffer, record);
    for (const MemoryRange& other : ranges) {
      if (!range.Overlaps(other)) continue;
      throw CaptureRefusal{"buffers " + *other.name + " and " + record.name + " are aliased"};
    }
    ranges.push_back(range);
  }
  if (total_bytes > limit_bytes) {
    throw CaptureRefusal{"its buffers hold " + Mebibytes(total_bytes) +
                         ", past the capture limit of " + Mebibytes(limit_bytes)};
  }
  return total_bytes;
}

}  // namespace hone::layer
