// Stands in for libnvidia-ml.so.1: a device that draws 150 W, and counts it every 20 ms.

#include <stdint.h>
#include <time.h>

int nvmlInit_v2(void) { return 0; }

int nvmlDeviceGetHandleByPciBusId_v2(const char* address, const void** device) {
  *device = address;
  return 0;
}

int nvmlDeviceGetTotalEnergyConsumption(void* device, uint64_t* millijoules) {
  (void)device;
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  *millijoules = (now.tv_sec * 50 + now.tv_nsec / 20000000) * 20 * 150;
  return 0;
}
