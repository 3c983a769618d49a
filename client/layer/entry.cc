// The functions that an ICD loader looks for in a layer.

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "client/layer/hooks.h"
#include "client/layer/kernels.h"

namespace hone::layer {
namespace {

// The loader passes on the calls whose entries are null.
cl_icd_dispatch hook_table;

void Install(cl_uint entry_count, const cl_icd_dispatch& below, const void* loader_code) {
  const char* const folder = secure_getenv(kSessionVariable);
  if (folder == nullptr) return;
  session = LayerSession::Join(folder).release();
  if (session == nullptr) return;
  // Keep the loader in memory even if the program unloads it, because `driver` points into it.
  if (Dl_info loader{}; dladdr(loader_code, &loader) != 0) {
    dlopen(loader.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  }
  cl_icd_dispatch whole{};
  std::memcpy(&whole, &below, std::min(entry_count, kEntryCount) * sizeof(void*));
  CopyCalls(whole, driver);
  DriverCalls hooks;
  HookPrograms(hooks);
  HookKernels(hooks);
  HookQueues(hooks);
  HookLaunches(hooks);
  HookWaits(hooks);
  CopyCalls(hooks, hook_table);
}

// A process may hold two loaders, such as PyOpenCL's and the system's. Either one routes a call by
// the objects in it, so the first loader's table serves both.
cl_int Initialize(cl_uint entry_count, const cl_icd_dispatch* below, cl_uint* hook_count,
                  const cl_icd_dispatch** table, const void* loader_code) {
  if (below == nullptr || hook_count == nullptr || table == nullptr) return CL_INVALID_VALUE;
  static constinit std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (session == nullptr) IgnoreExceptions([&] { Install(entry_count, *below, loader_code); });
  // Outside `hone record` and `hone run`, the loader goes on without the layer.
  if (session == nullptr) return CL_INVALID_OPERATION;
  *hook_count = std::min(entry_count, kEntryCount);
  *table = &hook_table;
  return CL_SUCCESS;
}

}  // namespace
}  // namespace hone::layer

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void* param_value,
                      size_t* param_value_size_ret) {
  static constexpr cl_layer_api_version kVersion = CL_LAYER_API_VERSION_100;
  static constexpr char kName[] = "Hone";
  const auto reply = [&](const auto& data) {
    return hone::layer::AnswerQuery(&data, sizeof data, param_value_size, param_value,
                                    param_value_size_ret);
  };
  if (param_name == CL_LAYER_API_VERSION) return reply(kVersion);
  return param_name == CL_LAYER_NAME ? reply(kName) : CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                   cl_uint* num_entries_ret, const cl_icd_dispatch** layer_dispatch_ret) {
  return hone::layer::Initialize(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret,
                                 __builtin_return_address(0));
}

// Newer loaders, such as the one in PyOpenCL's wheel, reject a layer that lacks the next two.
extern "C" cl_int clInitLayerWithProperties(cl_uint num_entries,
                                            const cl_icd_dispatch* target_dispatch,
                                            cl_uint* num_entries_ret,
                                            const cl_icd_dispatch** layer_dispatch_ret,
                                            const cl_properties* /*properties*/) {
  return hone::layer::Initialize(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret,
                                 __builtin_return_address(0));
}

extern "C" cl_int clDeinitLayer() { return CL_SUCCESS; }
