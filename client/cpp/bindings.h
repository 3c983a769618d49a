#ifndef HONE_CLIENT_CPP_BINDINGS_H_
#define HONE_CLIENT_CPP_BINDINGS_H_

#include <vector>

#include "daemon/worker/opencl.h"
#include "hone/client.h"
#include "hone/v1/plan.pb.h"

namespace hone::library {

struct BoundBuffer {
  cl_mem memory;
  bool write_only;  // Then no kernel may be given it, since a plan may read its outputs.
};

// The memory of each of the plan's buffers, in the plan's order. Throws Error unless `bindings`
// names exactly those, each in `context`, large enough, and fit for its role.
std::vector<BoundBuffer> Bind(const v1::Plan& plan, List<Binding> bindings, cl_context context);
// The same for the host's memory.
std::vector<std::byte*> Bind(const v1::Plan& plan, List<HostBinding> bindings);

}  // namespace hone::library

#endif  // HONE_CLIENT_CPP_BINDINGS_H_
