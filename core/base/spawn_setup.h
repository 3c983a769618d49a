#ifndef HONE_CORE_BASE_SPAWN_SETUP_H_
#define HONE_CORE_BASE_SPAWN_SETUP_H_

#include <spawn.h>

namespace hone {

// Owns the two arguments of posix_spawn that describe the child.
struct SpawnSetup {
  SpawnSetup() {
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
  }
  SpawnSetup(const SpawnSetup&) = delete;
  SpawnSetup& operator=(const SpawnSetup&) = delete;
  ~SpawnSetup() {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  }

  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
};

}  // namespace hone

#endif  // HONE_CORE_BASE_SPAWN_SETUP_H_
