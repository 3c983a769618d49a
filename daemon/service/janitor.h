#ifndef HONE_DAEMON_SERVICE_JANITOR_H_
#define HONE_DAEMON_SERVICE_JANITOR_H_

#include <thread>

#include "daemon/service/resolver.h"
#include "daemon/store/database.h"

namespace hone {

// Sweeps the database a minute after the start and then daily, until the result is destroyed. The
// references must outlive it.
std::jthread StartJanitor(Database& database, Resolver resolver);

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_JANITOR_H_
