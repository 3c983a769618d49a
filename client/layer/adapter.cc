// Stands in for an ICD loader that ignores layers, and puts the layer on top of it.
//
// It defines only the layer's calls. The dynamic linker finds all others in that loader, which this
// library needs, so the program sees the platforms that it would see alone, in the same order.

#include "client/layer/adapter.h"

#include <dlfcn.h>

#include <type_traits>

#include "client/layer/driver_calls.h"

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

  // It cannot be found once `hone` has ended.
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

// Exports a call under its own name. A template's friend is the one kind of plain function whose
// parameters can be deduced, and the compiler emits it only if something uses it.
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
