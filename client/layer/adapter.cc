// The adapter replaces an ICD loader that ignores layers, and calls that loader through the layer.
//
// It defines only the functions that the layer hooks or uses. The dynamic linker finds all others
// in the real loader, so the program sees its usual platforms in their usual order.

#include <dlfcn.h>

#include <type_traits>

#include "client/layer/driver_calls.h"
#include "client/layer/layer_session.h"

namespace hone::layer {
namespace {

template <typename Function>
void Find(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(library, name));
}

DriverCalls LoadLayeredCalls() {
  void* const loader = dlopen(kHostLoaderName, RTLD_LAZY | RTLD_NOLOAD);
  cl_icd_dispatch below{};
#define HONE_FIND(name) Find(loader, #name, below.name);
  HONE_FOR_EACH_CALL(HONE_FIND)
  DriverCalls calls;
  CopyCalls(below, calls);

  // The layer cannot be found once `hone` has ended and removed its link.
  void* const layer = dlopen(kLayerName, RTLD_LAZY);
  if (layer == nullptr) return calls;
  decltype(&clInitLayer) initialize = nullptr;
  Find(layer, "clInitLayer", initialize);
  cl_uint hook_count = 0;
  const cl_icd_dispatch* hooks = nullptr;
  if (initialize(kEntryCount, &below, &hook_count, &hooks) == CL_SUCCESS) CopyCalls(*hooks, calls);
  return calls;
}

const DriverCalls& LayeredCalls() {
  static const DriverCalls calls = LoadLayeredCalls();
  return calls;
}

}  // namespace
}  // namespace hone::layer

// Exports an OpenCL function that forwards to the layer. It is defined as a template's friend so
// that its parameters can be deduced, and the compiler emits it only if something uses it.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define HONE_EXPORT(name)                                                                   \
  std::remove_pointer_t<decltype(hone::layer::DriverCalls::name)> name##Layered asm(#name); \
  template <typename Function>                                                              \
  struct name##Definition;                                                                  \
  template <typename Result, typename... Parameters>                                        \
  struct name##Definition<Result(Parameters...)> {                                          \
    [[gnu::used]] friend Result name##Layered(Parameters... arguments) {                    \
      return hone::layer::LayeredCalls().name(arguments...);                                \
    }                                                                                       \
  };                                                                                        \
  template struct name##Definition<decltype(name##Layered)>;                                \
  [[gnu::used]] static constexpr auto* name##Use = name##Layered;
// NOLINTEND(bugprone-macro-parentheses)
HONE_FOR_EACH_CALL(HONE_EXPORT)
