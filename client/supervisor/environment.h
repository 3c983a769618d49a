#ifndef HONE_CLIENT_SUPERVISOR_ENVIRONMENT_H_
#define HONE_CLIENT_SUPERVISOR_ENVIRONMENT_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/layer/layer_session.h"

namespace hone::supervisor {

// This process's environment, changed so that a program loads the layer and joins the session.
// Where the host's ICD loader ignores layers, the adapter takes its place.
absl::StatusOr<std::vector<std::string>> LayerEnvironment(const layer::LayerSession& session);

}  // namespace hone::supervisor

#endif  // HONE_CLIENT_SUPERVISOR_ENVIRONMENT_H_
