#ifndef HONE_DAEMON_FLEET_SETTINGS_H_
#define HONE_DAEMON_FLEET_SETTINGS_H_

#include <string>

#include "absl/time/time.h"

namespace hone {

struct FleetSettings {
  // NATS servers, separated by commas. They may hold a password or a token: never show them.
  std::string urls;
  // These are paths, each of which may be empty.
  std::string credentials;
  std::string ca;
  std::string cert;
  std::string key;

  // These two configure the stream and the buckets, so they matter only on the node that creates
  // those.
  int replicas = 1;
  absl::Duration lease = absl::Seconds(10);

  // A broker that takes longer over one request is taken to be down.
  absl::Duration timeout = absl::Seconds(3);
};

}  // namespace hone

#endif  // HONE_DAEMON_FLEET_SETTINGS_H_
