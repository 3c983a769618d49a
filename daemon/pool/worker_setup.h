#ifndef HONE_DAEMON_POOL_WORKER_SETUP_H_
#define HONE_DAEMON_POOL_WORKER_SETUP_H_

#include "core/base/home.h"
#include "daemon/pool/worker.h"
#include "daemon/settings/settings.h"

namespace hone {

// Derives the workers' programs, environment and sandbox from the daemon's, and creates the
// drivers' folders. The result stays valid if the working directory changes.
WorkerSettings SetUpWorkers(const Settings& settings, const Home& home);

}  // namespace hone

#endif  // HONE_DAEMON_POOL_WORKER_SETUP_H_
