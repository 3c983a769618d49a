#include "client/layer/kernels.h"

namespace hone::layer {
namespace {

cl_program ProgramOf(cl_kernel kernel) {
  return Info<cl_program>(driver.clGetKernelInfo, kernel, CL_KERNEL_PROGRAM);
}

cl_kernel NoteKernel(cl_kernel kernel, cl_kernel original = nullptr) {
  if (kernel == nullptr) return nullptr;
  KernelRegistry::Set(kernel, nullptr);
  IgnoreExceptions([&] {
    auto state = std::make_shared<KernelState>();
    if (const std::shared_ptr<KernelState> copied = KernelRegistry::Find(original)) {
      const std::scoped_lock lock(copied->mutex);
      state->build = copied->build;
      state->bindings = copied->bindings;
    } else {
      state->build = BuildOf(ProgramOf(kernel));
      state->bindings.arguments.resize(
          Info<cl_uint>(driver.clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS));
    }
    KernelRegistry::Set(kernel, std::move(state));
  });
  return kernel;
}

cl_kernel CreateKernel(cl_program program, const char* name, cl_int* status) {
  return NoteKernel(driver.clCreateKernel(program, name, status));
}

cl_kernel CloneKernel(cl_kernel original, cl_int* status) {
  return NoteKernel(driver.clCloneKernel(original, status), original);
}

cl_int CreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel* kernels,
                              cl_uint* count) {
  cl_uint own_count = 0;
  if (count == nullptr) count = &own_count;
  const cl_int status = driver.clCreateKernelsInProgram(program, room, kernels, count);
  if (status != CL_SUCCESS || kernels == nullptr) return status;
  for (cl_uint k = 0; k < *count && k < room; ++k) NoteKernel(kernels[k]);
  return status;
}

cl_int ReleaseKernel(cl_kernel kernel) {
  if (KernelRegistry::Find(kernel) != nullptr &&
      Info<cl_uint>(driver.clGetKernelInfo, kernel, CL_KERNEL_REFERENCE_COUNT) == 1) {
    KernelRegistry::Set(kernel, nullptr);
  }
  return driver.clReleaseKernel(kernel);
}

void NoteArgument(cl_kernel kernel, cl_uint index, ArgumentValue argument) {
  const std::shared_ptr<KernelState> state = KernelRegistry::Find(kernel);
  if (state == nullptr) return;
  const std::scoped_lock lock(state->mutex);
  if (index < state->bindings.arguments.size())
    state->bindings.arguments[index] = std::move(argument);
}

cl_int SetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  const cl_int status = driver.clSetKernelArg(kernel, index, size, value);
  if (status != CL_SUCCESS) return status;
  ArgumentValue argument{ArgumentValue::Kind::kValue, size};
  if (value != nullptr && size <= sizeof argument.bits) std::memcpy(&argument.bits, value, size);
  if (value != nullptr && size > sizeof argument.bits) {
    IgnoreExceptions([&] { argument.wide.assign(static_cast<const char*>(value), size); });
  }
  NoteArgument(kernel, index, std::move(argument));
  return status;
}

cl_int SetKernelArgSvmPointer(cl_kernel kernel, cl_uint index, const void* pointer) {
  const cl_int status = driver.clSetKernelArgSVMPointer(kernel, index, pointer);
  if (status == CL_SUCCESS) NoteArgument(kernel, index, {ArgumentValue::Kind::kSvm});
  return status;
}

cl_int SetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info name, size_t size,
                         const void* value) {
  const cl_int status = driver.clSetKernelExecInfo(kernel, name, size, value);
  const std::shared_ptr<KernelState> state = KernelRegistry::Find(kernel);
  if (status != CL_SUCCESS || state == nullptr) return status;
  const std::scoped_lock lock(state->mutex);
  state->bindings.uses_svm = true;
  return status;
}

}  // namespace

std::string KernelName(cl_kernel kernel) {
  return InfoText(driver.clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
}

uint64_t KernelId(cl_kernel kernel, KernelState& state, cl_device_id device) {
  {
    const std::scoped_lock lock(state.mutex);
    if (state.device == device) return state.id;
  }
  const std::string identity = std::to_string(state.build != nullptr ? state.build->hash : 0) +
                               ' ' + KernelName(kernel) + ' ' +
                               InfoText(driver.clGetDeviceInfo, device, CL_DEVICE_NAME) + ' ' +
                               InfoText(driver.clGetDeviceInfo, device, CL_DRIVER_VERSION);
  const std::scoped_lock lock(state.mutex);
  state.device = device;
  return state.id = std::hash<std::string>()(identity) | 1;
}

KernelRecord DescribeKernel(cl_kernel kernel, const KernelState& state, cl_device_id device) {
  static_assert(sizeof(size_t) == sizeof(uint64_t));
  const auto query = driver.clGetKernelWorkGroupInfo;
  KernelRecord record{
      .name = KernelName(kernel),
      .device = InfoText(driver.clGetDeviceInfo, device, CL_DEVICE_NAME),
      .driver_version = InfoText(driver.clGetDeviceInfo, device, CL_DRIVER_VERSION),
      .most_work_items = Info<size_t>(query, kernel, device, CL_KERNEL_WORK_GROUP_SIZE),
      .most_extents = Info<Extents>(driver.clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_ITEM_SIZES),
      .required_local = Info<Extents>(query, kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE)};
  if (state.build != nullptr) {
    record.sources = state.build->sources;
    record.options = state.build->options;
  }
  return record;
}

void HookKernels(DriverCalls& hooks) {
  hooks.clCreateKernel = CreateKernel;
  hooks.clCloneKernel = CloneKernel;
  hooks.clCreateKernelsInProgram = CreateKernelsInProgram;
  hooks.clReleaseKernel = ReleaseKernel;
  hooks.clSetKernelArg = SetKernelArg;
  hooks.clSetKernelArgSVMPointer = SetKernelArgSvmPointer;
  hooks.clSetKernelExecInfo = SetKernelExecInfo;
}

}  // namespace hone::layer
