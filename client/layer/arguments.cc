#include "client/layer/arguments.h"

#include <algorithm>
#include <map>
#include <span>

#include "client/layer/images.h"

namespace hone::layer {
namespace {

struct KernelParameter {
  std::string name;
  std::string type;
  cl_kernel_arg_address_qualifier space = 0;
  cl_kernel_arg_type_qualifier qualifiers = 0;
  cl_kernel_arg_access_qualifier access = 0;
};

using Signature = std::vector<KernelParameter>;

// Empty if the driver does not report the kernel's parameters.
Signature ReadSignature(cl_kernel kernel) {
  Signature signature(Info<cl_uint>(driver.clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS));
  const auto query = driver.clGetKernelArgInfo;
  for (cl_uint k = 0; k < signature.size(); ++k) {
    signature[k] = {
        InfoText(query, kernel, k, CL_KERNEL_ARG_NAME),
        InfoText(query, kernel, k, CL_KERNEL_ARG_TYPE_NAME),
        Info<cl_kernel_arg_address_qualifier>(query, kernel, k, CL_KERNEL_ARG_ADDRESS_QUALIFIER),
        Info<cl_kernel_arg_type_qualifier>(query, kernel, k, CL_KERNEL_ARG_TYPE_QUALIFIER),
        Info<cl_kernel_arg_access_qualifier>(query, kernel, k, CL_KERNEL_ARG_ACCESS_QUALIFIER)};
    if (signature[k].type.empty()) return {};
  }
  return signature;
}

// Builds a copy of the program with argument information, and returns all its kernels' signatures.
// Warnings are turned off because some drivers print them.
std::map<std::string, Signature> BuildSignatures(const KernelNotes& notes, cl_context context,
                                                 cl_device_id device) {
  const char* source = notes.source.c_str();
  const OwnedHandle<cl_program> copy(
      driver.clCreateProgramWithSource(context, 1, &source, nullptr, nullptr));
  const std::string options = notes.options + " -w -cl-kernel-arg-info";
  cl_uint count = 0;
  if (copy == nullptr ||
      driver.clBuildProgram(copy.get(), 1, &device, options.c_str(), nullptr, nullptr) != 0 ||
      driver.clCreateKernelsInProgram(copy.get(), 0, nullptr, &count) != CL_SUCCESS) {
    return {};
  }
  std::vector<cl_kernel> handles(count);
  if (driver.clCreateKernelsInProgram(copy.get(), count, handles.data(), nullptr) != 0) return {};
  const std::vector<OwnedHandle<cl_kernel>> kernels(handles.begin(), handles.end());
  std::map<std::string, Signature> signatures;
  for (cl_kernel kernel : handles) {
    signatures[KernelName(kernel)] = ReadSignature(kernel);
  }
  return signatures;
}

Signature FindSignature(cl_kernel kernel, const KernelState& state, const KernelNotes& notes,
                        cl_device_id device) {
  if (Signature reported = ReadSignature(kernel); !reported.empty()) return reported;
  struct SignatureCache {
    std::mutex mutex;
    std::map<std::pair<uint64_t, cl_device_id>, std::map<std::string, Signature>> builds;
  };
  static SignatureCache& cache = *new SignatureCache;
  const std::scoped_lock lock(cache.mutex);
  const std::pair key(state.build->hash, device);
  if (!cache.builds.contains(key)) {
    const auto context = Info<cl_context>(driver.clGetKernelInfo, kernel, CL_KERNEL_CONTEXT);
    cache.builds.emplace(key, BuildSignatures(notes, context, device));
  }
  return cache.builds[key][KernelName(kernel)];
}

// Describes an argument that a manifest cannot pass. Null for any other argument.
const char* UnsupportedKind(const KernelParameter& parameter, const ArgumentValue& argument) {
  if (argument.kind == ArgumentValue::Kind::kSvm) return "an SVM pointer";
  if (argument.kind == ArgumentValue::Kind::kUnset) return "not set by clSetKernelArg";
  if ((parameter.qualifiers & CL_KERNEL_ARG_TYPE_PIPE) != 0) return "a pipe";
  return parameter.type == "queue_t" ? "a queue" : nullptr;
}

// The bytes that a buffer occupies within `root`, or in host memory if `root` is null.
struct MemoryRange {
  size_t position;
  cl_mem root;
  uint64_t begin;
  uint64_t size_bytes;

  bool Overlaps(const MemoryRange& other) const {
    return root == other.root && begin < other.begin + other.size_bytes &&
           other.begin < begin + size_bytes;
  }
  bool HasSameBytes(const MemoryRange& other) const {
    return root == other.root && begin == other.begin && size_bytes == other.size_bytes;
  }
};

MemoryRange RangeOf(cl_mem buffer, size_t position, uint64_t size_bytes) {
  const auto query = driver.clGetMemObjectInfo;
  MemoryRange range{position, buffer, 0, size_bytes};
  // An image may be made on a sub-buffer.
  while (cl_mem parent = Info<cl_mem>(query, range.root, CL_MEM_ASSOCIATED_MEMOBJECT)) {
    range.begin += Info<size_t>(query, range.root, CL_MEM_OFFSET);
    range.root = parent;
  }
  if ((Info<cl_mem_flags>(query, range.root, CL_MEM_FLAGS) & CL_MEM_USE_HOST_PTR) != 0) {
    range.begin += Info<uintptr_t>(query, range.root, CL_MEM_HOST_PTR);
    range.root = nullptr;
  }
  return range;
}

// The workload gets one buffer for both arguments, which must serve each of their uses.
void MarkRepeat(ArgumentRecord& repeat, size_t position, ArgumentRecord& first) {
  repeat.kind = ArgumentRecord::Kind::kRepeat;
  repeat.first_position = position;
  first.read_only = first.read_only && repeat.read_only;
  first.overwritten = first.overwritten && repeat.overwritten;
  if (first.type != repeat.type) first.type.clear();
}

// An image is always a copy of its own, which gives the same results as shared memory only if
// neither side is written.
void RefuseOverlappingImages(const std::vector<MemoryRange>& ranges,
                             const std::vector<ArgumentRecord>& records) {
  for (const MemoryRange& later : ranges) {
    for (const MemoryRange& earlier : ranges) {
      const ArgumentRecord& a = records[earlier.position];
      const ArgumentRecord& b = records[later.position];
      if (earlier.position >= later.position || !earlier.Overlaps(later) ||
          (a.read_only && b.read_only) || (!a.image.is_image() && !b.image.is_image()))
        continue;
      throw CaptureRefusal{a.name + " and " + b.name +
                           " share memory, and one is an image and one is written"};
    }
  }
}

// Marks each run of buffers that overlap, if any of them is written. Others may be separate copies.
void MarkOverlaps(std::vector<MemoryRange> ranges, std::vector<ArgumentRecord>& records) {
  std::erase_if(ranges,
                [&](const MemoryRange& it) { return records[it.position].image.is_image(); });
  std::ranges::sort(ranges, {}, [](const MemoryRange& it) { return std::pair(it.root, it.begin); });
  for (auto first = ranges.begin(), last = first; first != ranges.end(); first = last) {
    MemoryRange whole = *first;
    bool is_written = false;
    for (; last != ranges.end() && (last == first || last->Overlaps(whole)); ++last) {
      whole.size_bytes = std::max(whole.size_bytes, last->begin + last->size_bytes - whole.begin);
      whole.position = std::min(whole.position, last->position);
      is_written = is_written || !records[last->position].read_only;
    }
    if (last - first == 1 || !is_written) continue;
    for (const MemoryRange& part : std::span(first, last)) {
      ArgumentRecord& record = records[part.position];
      record.overlaps = true;
      record.overwritten = false;
      record.first_position = whole.position;
      record.start_bytes = part.begin - whole.begin;
    }
  }
}

std::string Mebibytes(uint64_t bytes) {
  return std::to_string((bytes + (1 << 20) - 1) >> 20) + " MiB";
}

}  // namespace

std::vector<ArgumentRecord> DescribeArguments(cl_kernel kernel, const KernelState& state,
                                              const KernelState::Bindings& bindings,
                                              const KernelNotes& notes, cl_device_id device) {
  if (bindings.uses_svm) throw CaptureRefusal{"it uses SVM"};
  if (bindings.arguments.empty()) throw CaptureRefusal{"it has no arguments"};
  const Signature signature =
      state.build != nullptr ? FindSignature(kernel, state, notes, device) : Signature();
  if (signature.size() != bindings.arguments.size()) {
    throw CaptureRefusal{
        "the driver does not tell its arguments' types; build it with -cl-kernel-arg-info"};
  }
  std::vector<ArgumentRecord> records;
  for (size_t k = 0; k < signature.size(); ++k) {
    const KernelParameter& parameter = signature[k];
    const ArgumentValue& argument = bindings.arguments[k];
    if (const char* const unsupported = UnsupportedKind(parameter, argument)) {
      throw CaptureRefusal{"argument " + parameter.name + " is " + unsupported};
    }
    ArgumentRecord& record = records.emplace_back(ArgumentRecord{
        .name = parameter.name, .type = parameter.type, .size_bytes = argument.size_bytes});
    if (parameter.space == CL_KERNEL_ARG_ADDRESS_LOCAL) {
      record.kind = ArgumentRecord::Kind::kLocal;
    } else if (parameter.type == "sampler_t") {
      record.kind = ArgumentRecord::Kind::kSampler;
      record.value = SamplerWords(reinterpret_cast<cl_sampler>(argument.bits));
    } else if (parameter.type.starts_with("image") && parameter.type.ends_with("_t")) {
      record.kind = ArgumentRecord::Kind::kBuffer;
      record.overwritten = parameter.access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
      record.read_only = !record.overwritten && parameter.access != CL_KERNEL_ARG_ACCESS_READ_WRITE;
    } else if (parameter.space == CL_KERNEL_ARG_ADDRESS_PRIVATE) {
      record.value = argument.Bytes();
    } else if (argument.bits == 0) {
      record.kind = ArgumentRecord::Kind::kNull;
    } else {
      record.kind = ArgumentRecord::Kind::kBuffer;
      record.is_constant = parameter.space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
      record.read_only =
          record.is_constant || (parameter.qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0;
      record.overwritten = notes.assigned.find(" " + parameter.name + " ") != std::string::npos;
    }
  }
  return records;
}

bool UsesHostMemory(cl_mem buffer) { return RangeOf(buffer, 0, 0).root == nullptr; }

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
      DescribeImage(buffer, record);
    } else {
      const auto flags = Info<cl_mem_flags>(driver.clGetMemObjectInfo, buffer, CL_MEM_FLAGS);
      record.read_only = record.read_only || (flags & CL_MEM_READ_ONLY) != 0;
      record.overwritten =
          record.overwritten || (!record.read_only && (flags & CL_MEM_WRITE_ONLY) != 0);
      record.size_bytes = Info<size_t>(driver.clGetMemObjectInfo, buffer, CL_MEM_SIZE);
    }
    const MemoryRange range = RangeOf(buffer, k, record.size_bytes);
    const auto same = std::ranges::find_if(ranges, [&](const MemoryRange& other) {
      return range.HasSameBytes(other) && !record.image.is_image() &&
             !records[other.position].image.is_image();
    });
    if (same != ranges.end()) {
      MarkRepeat(record, same->position, records[same->position]);
    } else {
      ranges.push_back(range);
      total_bytes += record.size_bytes;
    }
  }
  RefuseOverlappingImages(ranges, records);
  MarkOverlaps(std::move(ranges), records);
  if (total_bytes > limit_bytes) {
    throw CaptureRefusal{"its buffers hold " + Mebibytes(total_bytes) +
                         ", past the capture limit of " + Mebibytes(limit_bytes)};
  }
  return total_bytes;
}

}  // namespace hone::layer
