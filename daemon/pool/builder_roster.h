#ifndef HONE_DAEMON_POOL_BUILDER_ROSTER_H_
#define HONE_DAEMON_POOL_BUILDER_ROSTER_H_

#include <mutex>
#include <set>

namespace hone {

class Worker;

// The builders of all devices, which share the machine's cores. Safe from any thread.
class BuilderRoster {
 public:
  // While any of these exists, every builder is frozen, and its deadline with it.
  class Pause {
   public:
    explicit Pause(BuilderRoster& roster) : roster_(roster) { roster_.CountPauses(1); }
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause() { roster_.CountPauses(-1); }

   private:
    BuilderRoster& roster_;
  };

  // A builder must be removed before it is destroyed.
  void Add(Worker& builder);
  void Remove(Worker& builder);

 private:
  void CountPauses(int change);

  std::mutex mutex_;
  std::set<Worker*> builders_;
  int pause_count_ = 0;
};

}  // namespace hone

#endif  // HONE_DAEMON_POOL_BUILDER_ROSTER_H_
