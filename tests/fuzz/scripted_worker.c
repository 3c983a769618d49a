// Stands in for hone-worker and hone-counter. Answers each request with the least used of the
// entries for its kind in the file $SCRIPT, or else with a pass that took a millisecond.

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { kChannel = 3, kMostBytes = 1 << 20 };

// Its bytes follow. The process ends after sending an entry that is not framed.
struct Entry {
  uint32_t kind, uses, framed, size;
};

static unsigned char buffer[kMostBytes];

static int Receive(void* to, size_t size) {
  return size <= kMostBytes && recv(kChannel, to, size, MSG_WAITALL) == (ssize_t)size;
}

static int Send(const void* from, size_t size) {
  return send(kChannel, from, size, 0) == (ssize_t)size;
}

int main(void) {
  const int script = open(getenv("SCRIPT"), O_RDWR);
  for (uint32_t size = 0; Receive(&size, sizeof size) && Receive(buffer, size);) {
    // A request has one field, whose tag takes one or two bytes.
    const uint32_t kind = (buffer[0] < 128 ? buffer[0] : buffer[0] - 128 + 128 * buffer[1]) >> 3;
    struct Entry best = {.uses = UINT32_MAX}, each;
    off_t best_at = 0;
    for (off_t at = 0; pread(script, &each, sizeof each, at) > 0; at += sizeof each + each.size) {
      if (each.kind == kind && each.uses < best.uses) best = each, best_at = at;
    }
    if (best.kind == 0) {
      static const unsigned char kPass[] = {6, 0, 0, 0, 0x10, 1, 0x28, 0xC0, 0x84, 0x3D};
      if (!Send(kPass, sizeof kPass)) return 1;
      continue;
    }
    ++best.uses;
    if (pwrite(script, &best, sizeof best, best_at) < 0 ||
        pread(script, buffer, best.size, best_at + sizeof best) < 0 ||
        (best.framed && !Send(&best.size, sizeof best.size)) || !Send(buffer, best.size) ||
        !best.framed) {
      return 1;
    }
  }
  return 0;
}
