#include "runtime/opencl/api.h"

#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/text.h"

namespace hone::runtime::opencl {

std::string ErrorText(const cl::Error& error) {
#define HONE_NAMED(code) {code, #code}
  static const std::map<cl_int, const char*> names = {
      HONE_NAMED(CL_DEVICE_NOT_AVAILABLE),
      HONE_NAMED(CL_COMPILER_NOT_AVAILABLE),
      HONE_NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE),
      HONE_NAMED(CL_OUT_OF_RESOURCES),
      HONE_NAMED(CL_OUT_OF_HOST_MEMORY),
      HONE_NAMED(CL_BUILD_PROGRAM_FAILURE),
      HONE_NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
      HONE_NAMED(CL_INVALID_VALUE),
      HONE_NAMED(CL_INVALID_DEVICE),
      HONE_NAMED(CL_INVALID_CONTEXT),
      HONE_NAMED(CL_INVALID_COMMAND_QUEUE),
      HONE_NAMED(CL_INVALID_EVENT_WAIT_LIST),
      HONE_NAMED(CL_INVALID_MEM_OBJECT),
      HONE_NAMED(CL_INVALID_BINARY),
      HONE_NAMED(CL_INVALID_BUILD_OPTIONS),
      HONE_NAMED(CL_INVALID_KERNEL_NAME),
      HONE_NAMED(CL_INVALID_ARG_VALUE),
      HONE_NAMED(CL_INVALID_ARG_SIZE),
      HONE_NAMED(CL_INVALID_KERNEL_ARGS),
      HONE_NAMED(CL_INVALID_WORK_GROUP_SIZE),
      HONE_NAMED(CL_INVALID_WORK_ITEM_SIZE),
      HONE_NAMED(CL_INVALID_OPERATION),
      HONE_NAMED(CL_INVALID_BUFFER_SIZE),
      HONE_NAMED(CL_INVALID_GLOBAL_WORK_SIZE)};
#undef HONE_NAMED
  const auto name = names.find(error.err());
  return absl::StrCat(error.what(), " gave ",
                      name == names.end() ? absl::StrCat("error ", error.err()) : name->second);
}

DeviceError Classify(const cl::Error& error) {
  const bool is_out_of_memory = error.err() == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                                error.err() == CL_INVALID_BUFFER_SIZE ||
                                error.err() == CL_OUT_OF_HOST_MEMORY;
  return {is_out_of_memory ? DeviceError::Kind::kOutOfMemory : DeviceError::Kind::kDeviceLost,
          ErrorText(error)};
}

Memory CreateBuffer(const Context& context, cl_mem_flags flags, size_t size_bytes, void* host) {
  cl_int status = CL_SUCCESS;
  cl_mem memory = clCreateBuffer(context.context(), flags, size_bytes, host, &status);
  Require(status, "clCreateBuffer");
  return Own(memory);
}

cl_int ExecutionStatus(const Event& event) {
  cl_int status = CL_COMPLETE;
  Require(clGetEventInfo(Native(event), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                         nullptr),
          "clGetEventInfo");
  return status;
}

std::string CleanInfo(const std::string& text) {
  return ValidUtf8(std::string(absl::StripAsciiWhitespace(text.substr(0, text.find('\0')))));
}

}  // namespace hone::runtime::opencl
