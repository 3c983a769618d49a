#ifndef HONE_RUNTIME_MODULE_CACHE_H_
#define HONE_RUNTIME_MODULE_CACHE_H_

#include <list>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "absl/synchronization/mutex.h"
#include "runtime/backend.h"

namespace hone::runtime {

// Compiles each source once for all the sizes that use it. A module stays for as long as it has a
// user, or is among the last few that were asked for. Safe from any thread, and no build waits for
// a different one.
class ModuleCache {
 public:
  // `compiler` must outlive it.
  ModuleCache(const Compiler& compiler, size_t kept_count)
      : compiler_(compiler), kept_count_(kept_count) {}

  // Throws as Compiler::Compile() does. A failure is not remembered.
  std::shared_ptr<Module> Get(const v1::Plan& plan);

 private:
  struct Entry {
    absl::Mutex building;
    std::shared_ptr<Module> module;  // Null until a build succeeds.
  };

  std::shared_ptr<Entry> EntryFor(const v1::Plan& plan);

  const Compiler& compiler_;
  const size_t kept_count_;
  absl::Mutex mutex_;
  // By source, and by options and entry points.
  std::map<std::pair<std::string, std::string>, std::weak_ptr<Entry>> entries_
      ABSL_GUARDED_BY(mutex_);
  std::list<std::shared_ptr<Entry>> kept_ ABSL_GUARDED_BY(mutex_);  // The latest first.
};

}  // namespace hone::runtime

#endif  // HONE_RUNTIME_MODULE_CACHE_H_
