// Keeps the sources of the binaries that programs have taken from their drivers, so that a later
// run which loads one from a cache can be followed back to its source.

#ifndef HONE_CLIENT_SUPERVISOR_KNOWN_BINARIES_H_
#define HONE_CLIENT_SUPERVISOR_KNOWN_BINARIES_H_

#include "client/layer/layer_session.h"

namespace hone::supervisor {

// Lets the session's layer find those of earlier sessions.
void ShareKnownBinaries(const layer::LayerSession& session);

// Copies the session's own into Hone's home, and deletes the least recently used past 256 MiB. A
// failure only means that a later run does not recognize them.
void KeepNewBinaries(const layer::LayerSession& session);

}  // namespace hone::supervisor

#endif  // HONE_CLIENT_SUPERVISOR_KNOWN_BINARIES_H_
