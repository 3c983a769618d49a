// Preloaded into all of Hone's processes, this stands between them and the system: every
// allocation, write, rename, build and launch passes through Strike(). The file that FAULT_ORDER
// names says which of those calls is to fail, or to bring a signal. fault_injector.py writes it.

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name)*)dlsym(RTLD_NEXT, #name))

enum Process { kWorker = 1, kDaemon = 2, kCommand = 4 };
enum Call { kAllocation = 1, kWrite = 2, kRename = 4, kDeviceCall = 8 };
// Smaller allocations seldom reach the system.
enum { kLeastAllocationBytes = 16 << 10 };

struct Order {
  atomic_int countdown;  // The matching call that takes this from 1 to 0 is struck.
  int processes;
  int calls;
  int error;          // With which it fails, if not 0.
  int signal;         // Which it raises first, if not 0.
  atomic_int victim;  // The process that was struck.
};

static struct Order* order;
static int own_process;

// This runs before a worker confines itself.
__attribute__((constructor)) static void OpenOrder(void) {
  const char* const name = program_invocation_short_name;
  if (strcmp(name, "hone-worker") == 0 || strcmp(name, "hone-counter") == 0) own_process = kWorker;
  if (strcmp(name, "honed") == 0) own_process = kDaemon;
  if (strcmp(name, "hone") == 0) own_process = kCommand;
  const char* const path = getenv("FAULT_ORDER");
  if (path == NULL || own_process == 0) return;
  const int file = open(path, O_RDWR | O_CLOEXEC);
  void* const shared = mmap(NULL, sizeof *order, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (shared != MAP_FAILED) order = shared;
  close(file);
}

// Whether this call is to fail.
static int Strike(enum Call call) {
  if (order == NULL || order->countdown <= 0 || (order->processes & own_process) == 0 ||
      (order->calls & call) == 0 || --order->countdown != 0) {
    return 0;
  }
  const int error = order->error;
  const int signal = order->signal;
  order->victim = getpid();
  if (signal != 0) kill(getpid(), signal);
  if (error != 0) errno = error;
  return error != 0;
}

static int StrikeAllocation(size_t bytes) {
  return bytes >= kLeastAllocationBytes && Strike(kAllocation);
}

// Sockets and the standard streams are left alone.
static int StrikeWrite(int file) {
  struct stat status;
  return order != NULL && order->countdown > 0 && file > STDERR_FILENO &&
         fstat(file, &status) == 0 && S_ISREG(status.st_mode) && Strike(kWrite);
}

void* __libc_malloc(size_t bytes);

void* malloc(size_t bytes) { return StrikeAllocation(bytes) ? NULL : __libc_malloc(bytes); }

int posix_memalign(void** place, size_t alignment, size_t bytes) {
  return StrikeAllocation(bytes) ? ENOMEM : REAL(posix_memalign)(place, alignment, bytes);
}

ssize_t write(int file, const void* data, size_t bytes) {
  return StrikeWrite(file) ? -1 : REAL(write)(file, data, bytes);
}

ssize_t pwrite64(int file, const void* data, size_t bytes, off64_t offset) {
  return StrikeWrite(file) ? -1 : REAL(pwrite64)(file, data, bytes, offset);
}

int fsync(int file) { return StrikeWrite(file) ? -1 : REAL(fsync)(file); }

int fdatasync(int file) { return StrikeWrite(file) ? -1 : REAL(fdatasync)(file); }

int rename(const char* from, const char* to) {
  return Strike(kRename) ? -1 : REAL(rename)(from, to);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void* host,
                      cl_int* status) {
  if (!Strike(kAllocation)) return REAL(clCreateBuffer)(context, flags, bytes, host, status);
  if (status != NULL) *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return NULL;
}

cl_int clBuildProgram(cl_program program, cl_uint device_count, const cl_device_id* devices,
                      const char* options, void (*notify)(cl_program, void*), void* data) {
  if (Strike(kAllocation | kDeviceCall)) return CL_OUT_OF_HOST_MEMORY;
  return REAL(clBuildProgram)(program, device_count, devices, options, notify, data);
}

// GPU drivers allocate a buffer at its first use.
cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint wait_count, const cl_event* waits, cl_event* event) {
  if (Strike(kAllocation | kDeviceCall)) return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, global, local, wait_count,
                                      waits, event);
}
