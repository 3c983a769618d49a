#include "runtime/opencl/description.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"

namespace hone::runtime::opencl {
namespace {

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

// Empty if the device does not report one.
std::string PciAddress(const cl::Device& device) {
  // From cl_nv_device_attribute_query and cl_khr_pci_bus_info.
  constexpr cl_device_info kDomainNv = 0x400A, kBusNv = 0x4008, kSlotNv = 0x4009, kInfoKhr = 0x410F;
  const auto query = [&](cl_device_info name, auto& value) {
    return clGetDeviceInfo(device(), name, sizeof value, &value, nullptr) == CL_SUCCESS;
  };
  std::array<cl_uint, 4> parts{};  // The domain, the bus, the slot and the function.
  if (query(kBusNv, parts[1]) && query(kSlotNv, parts[2])) {
    query(kDomainNv, parts[0]);
  } else if (!query(kInfoKhr, parts)) {
    return "";
  }
  return absl::StrFormat("%04x:%02x:%02x.%x", parts[0], parts[1], parts[2], parts[3]);
}

// From cl_khr_device_uuid. Empty if the device does not report one.
std::string Uuid(const cl::Device& device) {
  constexpr cl_device_info kUuidKhr = 0x106A;
  std::array<char, 16> bytes{};
  if (clGetDeviceInfo(device(), kUuidKhr, bytes.size(), bytes.data(), nullptr) != CL_SUCCESS)
    return "";
  return absl::BytesToHexString({bytes.data(), bytes.size()});
}

// From cl_nv_device_attribute_query. 0 if the device does not report one.
int ComputeCapability(const cl::Device& device) {
  constexpr cl_device_info kMajorNv = 0x4000, kMinorNv = 0x4001;
  cl_uint major = 0;
  cl_uint minor = 0;
  clGetDeviceInfo(device(), kMajorNv, sizeof major, &major, nullptr);
  clGetDeviceInfo(device(), kMinorNv, sizeof minor, &minor, nullptr);
  return static_cast<int>(10 * major + minor);
}

}  // namespace

v1::Device Describe(const cl::Device& device) {
  v1::Device info;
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
  if (info.type() != v1::DEVICE_TYPE_CPU) info.set_pci_address(PciAddress(device));
  info.set_language(v1::LANGUAGE_OPENCL);
  if (info.vendor() == "nvidia" && info.type() == v1::DEVICE_TYPE_GPU) {
    info.set_uuid(Uuid(device));
    info.set_compute_capability(ComputeCapability(device));
  }
  return info;
}

}  // namespace hone::runtime::opencl
