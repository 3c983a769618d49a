// Stands in for the rest of this folder in a build without libnats.

#include "daemon/fleet/fleet.h"

namespace hone {

absl::StatusOr<std::unique_ptr<Fleet>> Fleet::Start(const FleetSettings& /*settings*/,
                                                    Database& /*database*/,
                                                    ResultStore& /*results*/) {
  return absl::UnimplementedError(
      "this honed has no fleet mode: build it with -DHONE_FLEET=ON, or leave out --fleet");
}

}  // namespace hone
