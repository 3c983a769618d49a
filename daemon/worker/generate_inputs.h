#ifndef HONE_DAEMON_WORKER_GENERATE_INPUTS_H_
#define HONE_DAEMON_WORKER_GENERATE_INPUTS_H_

#include <vector>

#include "core/base/status.h"
#include "core/expr/random.h"
#include "core/workload/data/contents.h"
#include "hone/worker/worker.pb.h"
#include "runtime/bound_plan.h"

namespace hone {

// Serves a Generate request on a study's buffers, wherever they are kept, and on the scalars in
// `values`.
absl::Status GenerateInputs(const worker::Generate& request, const worker::Allocate& study,
                            const v1::Device& device, auto& buffers, runtime::CallValues& values) {
  const Sizes sizes(study.sizes().begin(), study.sizes().end());
  for (int k = 0; k < std::ssize(buffers); ++k) {
    if (request.has_only_buffer() && request.only_buffer() != k) continue;
    HONE_RETURN_IF_ERROR(buffers[k].Generate(sizes, expr::RandomBits(request.seed(), k)));
  }
  if (request.has_only_buffer()) return absl::OkStatus();
  HONE_ASSIGN_OR_RETURN(const std::vector<std::byte> scalars,
                        DrawScalars(study, device, request.seed()));
  values.scalars.assign(scalars.begin(), scalars.end());
  return absl::OkStatus();
}

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_GENERATE_INPUTS_H_
