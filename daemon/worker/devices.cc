#include "daemon/worker/devices.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/base/status.h"
#include "daemon/worker/nvml.h"

namespace hone {
namespace {

constexpr const char* kNvidiaLibrary = "libnvidia-opencl.so.1";

std::vector<cl::Device> AllDevices() {
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  std::vector<cl::Device> all;
  for (const cl::Platform& platform : platforms) {
    // One broken platform must not hide the others.
    if (clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    // Debian 12's loader lists a driver as often as it is registered.
    for (const cl::Device& device : devices) {
      if (std::ranges::count(all, device(), &cl::Device::get) == 0) all.push_back(device);
    }
  }
  return all;
}

std::string VendorWord(const std::string& vendor) {
  const std::string lower = absl::AsciiStrToLower(vendor);
  constexpr std::array<std::pair<const char*, const char*>, 4> kKnown = {
      {{"nvidia", "nvidia"}, {"advanced micro", "amd"}, {"amd", "amd"}, {"intel", "intel"}}};
  for (const auto& [part, word] : kKnown) {
    if (absl::StrContains(lower, part)) return word;
  }
  return {lower.begin(), std::ranges::find_if_not(lower, absl::ascii_isalnum)};
}

// The width of a GPU's warps or wavefronts, or 0 if it does not report one.
cl_uint WaveSize(const cl::Device& device) {
  constexpr cl_device_info kWarpSizeNv = 0x4003;
  constexpr cl_device_info kWavefrontWidthAmd = 0x4043;
  for (const cl_device_info query : {kWarpSizeNv, kWavefrontWidthAmd}) {
    cl_uint size = 0;
    if (clGetDeviceInfo(device(), query, sizeof size, &size, nullptr) == CL_SUCCESS) return size;
  }
  return 0;
}

v1::Device Describe(const cl::Device& device, int index) {
  v1::Device info;
  info.set_index(index);
  info.set_name(CleanInfo(device.getInfo<CL_DEVICE_NAME>()));
  info.set_vendor(VendorWord(device.getInfo<CL_DEVICE_VENDOR>()));
  const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
  info.set_type(v1::DEVICE_TYPE_ACCELERATOR);
  if ((type & CL_DEVICE_TYPE_GPU) != 0) info.set_type(v1::DEVICE_TYPE_GPU);
  if ((type & CL_DEVICE_TYPE_CPU) != 0) info.set_type(v1::DEVICE_TYPE_CPU);
  info.set_platform(
      CleanInfo(cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>()));
  info.set_driver_version(CleanInfo(device.getInfo<CL_DRIVER_VERSION>()));
  const std::string extensions = CleanInfo(device.getInfo<CL_DEVICE_EXTENSIONS>());
  for (const absl::string_view name : absl::StrSplit(extensions, ' ', absl::SkipEmpty())) {
    info.add_extensions(std::string(name));
  }
  info.set_compute_units(static_cast<int32_t>(device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>()));
  info.set_max_work_group_size(
      static_cast<int64_t>(device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>()));
  info.set_local_memory_bytes(static_cast<int64_t>(device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>()));
  info.set_global_memory_bytes(static_cast<int64_t>(device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>()));
  info.set_max_allocation_bytes(
      static_cast<int64_t>(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>()));
  const cl_uint wave_size = info.type() == v1::DEVICE_TYPE_GPU ? WaveSize(device) : 0;
  if (wave_size > 0) info.set_wave_size(static_cast<int32_t>(wave_size));
  return info;
}

// Why no NVIDIA device is listed, if its library is installed; else empty.
std::string NvidiaNotice() {
  if (dlopen(kNvidiaLibrary, RTLD_LAZY | RTLD_NOLOAD) != nullptr) {
    return "NVIDIA's OpenCL driver is registered but shows no GPU; see what nvidia-smi and "
           "`hone doctor` say";
  }
  if (dlopen(kNvidiaLibrary, RTLD_LAZY) == nullptr) return "";
  return absl::StrCat(
      "NVIDIA's OpenCL library is installed but not registered, so its GPUs are not listed. As "
      "root, run\n  mkdir -p /etc/OpenCL/vendors && echo ",
      kNvidiaLibrary,
      " > /etc/OpenCL/vendors/nvidia.icd\nor put that file in a folder of your own and name the "
      "folder in OCL_ICD_VENDORS. Then run `hone stop`, and try again");
}

}  // namespace

worker::Reply ListDevices() {
  worker::Reply reply;
  for (const cl::Device& device : AllDevices()) {
    const int index = reply.devices_size();
    v1::Device& info = *reply.add_devices() = Describe(device, index);
    const std::optional<Nvml> nvml = Nvml::Open(device);
    info.set_has_energy_counter(nvml && nvml->Joules());
  }
  if (std::ranges::count(reply.devices(), "nvidia", &v1::Device::vendor) == 0) {
    if (std::string notice = NvidiaNotice(); !notice.empty()) reply.add_notices(std::move(notice));
  }
  if (reply.devices().empty()) {
    reply.add_notices(
        "there is no OpenCL device: install your GPU's OpenCL driver, or PoCL to use the CPU "
        "(Debian: apt install pocl-opencl-icd). If one is installed, run `hone doctor`");
  }
  return reply;
}

absl::StatusOr<cl::Device> FindDevice(const v1::Device& wanted) {
  const std::vector<cl::Device> devices = AllDevices();
  if (wanted.index() < std::ssize(devices)) {
    const cl::Device& device = devices[wanted.index()];
    const v1::Device info = Describe(device, wanted.index());
    if (info.name() == wanted.name() && info.driver_version() == wanted.driver_version())
      return device;
  }
  return absl::FailedPreconditionError(absl::StrCat(
      wanted.name(), " has gone, or its driver has changed; run `hone stop`, and try again"));
}

absl::StatusOr<Context> OpenDevice(const v1::Device& wanted) {
  HONE_ASSIGN_OR_RETURN(const cl::Device device, FindDevice(wanted));
  const cl::Context context(device);
  return Context{Describe(device, wanted.index()),
                 device,
                 context,
                 {context, device, CL_QUEUE_PROFILING_ENABLE}};
}

}  // namespace hone
