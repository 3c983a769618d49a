#include "client/layer/signature.h"

#include <bit>
#include <map>

namespace hone::layer {
namespace {

struct KernelParameter {
  std::string name;
  std::string type;
  cl_kernel_arg_address_qualifier space = 0;
  cl_kernel_arg_type_qualifier qualifiers = 0;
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
        Info<cl_kernel_arg_type_qualifier>(query, kernel, k, CL_KERNEL_ARG_TYPE_QUALIFIER)};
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
    signatures[InfoText(driver.clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME)] =
        ReadSignature(kernel);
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
  return cache.builds[key][InfoText(driver.clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME)];
}

// Describes an argument that a manifest cannot pass. Null for any other argument.
const char* UnsupportedKind(const KernelParameter& parameter, const ArgumentValue& argument) {
  if (argument.kind == ArgumentValue::Kind::kSvm) return "an SVM pointer";
  if (argument.kind == ArgumentValue::Kind::kUnset) return "not set by clSetKernelArg";
  if ((parameter.qualifiers & CL_KERNEL_ARG_TYPE_PIPE) != 0) return "a pipe";
  if (parameter.type == "sampler_t") return "a sampler";
  if (parameter.type == "queue_t") return "a queue";
  if (parameter.type.starts_with("image") && parameter.type.ends_with("_t")) return "an image";
  if (parameter.space == CL_KERNEL_ARG_ADDRESS_LOCAL) return nullptr;
  if (parameter.space != CL_KERNEL_ARG_ADDRESS_PRIVATE) {
    return argument.bits == 0 ? "a null buffer" : nullptr;
  }
  const bool fits = std::has_single_bit(argument.size_bytes) && argument.size_bytes <= 8;
  return fits ? nullptr : "a vector or struct that is not of 1, 2, 4 or 8 bytes";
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
    } else if (parameter.space == CL_KERNEL_ARG_ADDRESS_PRIVATE) {
      record.value.assign(reinterpret_cast<const char*>(&argument.bits), argument.size_bytes);
    } else {
      record.kind = ArgumentRecord::Kind::kBuffer;
      record.read_only = parameter.space == CL_KERNEL_ARG_ADDRESS_CONSTANT ||
                         (parameter.qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0;
      record.overwritten = notes.assigned.find(" " + parameter.name + " ") != std::string::npos;
    }
  }
  return records;
}

}  // namespace hone::layer
