#include "runtime/opencl/backend.h"

#include <dlfcn.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "runtime/opencl/compiler.h"
#include "runtime/opencl/description.h"
#include "runtime/opencl/device.h"
#include "runtime/opencl/diagnosis.h"

namespace hone::runtime::opencl {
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

class OpenClBackend : public Backend {
 public:
  FoundDevices List() override {
    FoundDevices list;
    Classifying([&] {
      for (const cl::Device& device : AllDevices()) {
        v1::Device info = Describe(device);
        info.set_index(static_cast<int32_t>(list.devices.size()));
        list.devices.push_back(std::move(info));
      }
    });
    if (std::ranges::count(list.devices, "nvidia", &v1::Device::vendor) == 0) {
      if (std::string notice = NvidiaNotice(); !notice.empty()) list.notices.push_back(notice);
    }
    if (list.devices.empty()) {
      list.notices.emplace_back(
          "there is no OpenCL device: install your GPU's OpenCL driver, or PoCL to use the CPU "
          "(Debian: apt install pocl-opencl-icd). If one is installed, run `hone doctor`");
    }
    return list;
  }

  void LoadDriver(const v1::Device& /*device*/) override { Classifying(AllDevices); }

  absl::StatusOr<std::unique_ptr<Device>> Open(const v1::Device& wanted) override try {
    const std::vector<cl::Device> devices = AllDevices();
    if (wanted.index() < std::ssize(devices)) {
      const cl::Device& device = devices[wanted.index()];
      v1::Device info = Describe(device);
      if (info.name() == wanted.name() && info.driver_version() == wanted.driver_version()) {
        return MakeDevice({std::move(info), device, cl::Context(device)});
      }
    }
    return absl::FailedPreconditionError(absl::StrCat(
        wanted.name(), " has gone, or its driver has changed; run `hone stop`, and try again"));
  } catch (const cl::Error& error) {
    throw Classify(error);
  }

  // A stored device has no index, and any device of its model and driver gives the same code.
  v1::Binary CompileFor(const v1::Device& wanted, const v1::Plan& plan) override try {
    for (const cl::Device& device : AllDevices()) {
      v1::Device info = Describe(device);
      if (info.name() == wanted.name() && info.driver_version() == wanted.driver_version()) {
        return CompileBinary({std::move(info), device, cl::Context(device)}, plan);
      }
    }
    throw DeviceError(DeviceError::Kind::kUnavailable,
                      absl::StrCat("this machine has no ", wanted.name(), " with driver ",
                                   wanted.driver_version()));
  } catch (const cl::Error& error) {
    throw Classify(error);
  }

  std::vector<v1::Diagnosis> Diagnose() override { return DiagnoseDrivers(); }
};

}  // namespace

std::unique_ptr<Backend> MakeBackend() { return std::make_unique<OpenClBackend>(); }

std::unique_ptr<Device> BorrowDevice(void* context, void* device) {
  return Classifying([&] {
    const cl::Device retained(static_cast<cl_device_id>(device), /*retainObject=*/true);
    return MakeDevice({Describe(retained), retained,
                       cl::Context(static_cast<cl_context>(context), /*retainObject=*/true)});
  });
}

}  // namespace hone::runtime::opencl
