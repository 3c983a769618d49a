#ifndef HONE_DAEMON_SERVICE_BINARIES_H_
#define HONE_DAEMON_SERVICE_BINARIES_H_

#include <array>
#include <functional>
#include <mutex>

#include "absl/status/statusor.h"
#include "daemon/service/lru_cache.h"
#include "hone/v1/plan.pb.h"

namespace hone {

// The binaries of the plans that clients and exports have asked for. Safe from any thread.
class Binaries {
 public:
  using Compile = std::function<absl::StatusOr<v1::Binary>(const v1::Device&, const v1::Plan&)>;

  explicit Binaries(Compile compile) : compile_(std::move(compile)) {}

  // Waits for the compiler, unless the same source has been asked for before, at any sizes.
  absl::StatusOr<std::shared_ptr<const v1::Binary>> Get(const v1::Device& device,
                                                        const v1::Plan& plan);

 private:
  const Compile compile_;
  LruCache<v1::Binary> known_{32 << 20};
  // Requests for one source take the same one, so that it is compiled once.
  std::array<std::mutex, 16> compiling_;
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_BINARIES_H_
