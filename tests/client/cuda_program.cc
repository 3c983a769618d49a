// Sums two rows with libhone, on a stream and memory of its own. It loads the driver itself, since
// the tests are built without CUDA.

#define CL_TARGET_OPENCL_VERSION 120
#include <dlfcn.h>

#include <array>
#include <iostream>
#include <vector>

#include "hone/client.h"

namespace {

template <typename... Arguments>
void Call(const char* name, Arguments... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (reinterpret_cast<int (*)(Arguments...)>(dlsym(driver, name))(arguments...) != 0)
    throw std::runtime_error(name);
}

}  // namespace

int main(int /*count*/, char** arguments) {
  constexpr size_t kCols = 256;
  std::vector<float> values(kCols, 1);
  values.resize(2 * kCols, 2);
  std::array<float, 2> results{};
  void *context = nullptr, *stream = nullptr, *x = nullptr, *sums = nullptr;
  Call("cuInit", 0);
  Call("cuDevicePrimaryCtxRetain", &context, 0);
  Call("cuCtxSetCurrent", context);
  Call("cuStreamCreate", &stream, 1);
  Call("cuMemAlloc_v2", &x, values.size() * sizeof(float));
  Call("cuMemAlloc_v2", &sums, sizeof results);
  Call("cuMemcpyHtoDAsync_v2", x, values.data(), values.size() * sizeof(float), stream);

  hone::Client client(hone::CudaDevice{0});
  const auto choice =
      client.Run(hone::CudaStream{stream}, arguments[1], {{"rows", 2}, {"cols", kCols}},
                 {{"x", hone::CudaMemory{x}}, {"sums", hone::CudaMemory{sums}}});

  Call("cuMemcpyDtoHAsync_v2", results.data(), sums, sizeof results, stream);
  Call("cuStreamSynchronize", stream);
  std::cout << hone::ToString(choice->provenance) << " " << results[0] << " " << results[1] << "\n";
}
