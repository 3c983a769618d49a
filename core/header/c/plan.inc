#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __GNUC__
#define HONE_IMPL_FUNCTION static inline __attribute__((unused))
#define HONE_IMPL_COLD __attribute__((cold))  // Makes a large header compile faster.
#else
#define HONE_IMPL_FUNCTION static inline
#define HONE_IMPL_COLD
#endif

typedef enum {
  HONE_OK = 0,
  HONE_NO_PLAN = 1,
  HONE_NEGATIVE_SIZE = 2,
  HONE_BAD_SIZES = 3,
  HONE_FIXED_SHAPE = 4
} hone_status;

HONE_IMPL_FUNCTION const char* hone_status_text(hone_status status) {
  if (status == HONE_OK) return "ok";
  if (status == HONE_NEGATIVE_SIZE) return "a size is negative";
  if (status == HONE_BAD_SIZES) return "at these sizes a shape, launch or argument is out of range";
  if (status == HONE_FIXED_SHAPE) return "these sizes do not match the workload's data files";
  return "no winner serves this device and these sizes, and no reference does";
}

// The values for the `flags` of a workload's plan function.
enum {
  HONE_CHECKED_ONLY = 0,
  HONE_ALLOW_UNCHECKED = 1,  // Prefer any member or neighbour's winner to the reference.
  HONE_TRUST_RANGES = 2  // Prefer a member that has been checked in a range around the sizes.
};

typedef enum {
  HONE_TUNED = 1,  // The best candidate that has passed on this device at these sizes.
  HONE_NEIGHBOR = 2,  // The winner at the nearest tuned sizes on this device.
  HONE_REFERENCE = 3,  // The plain version that defines the right answer.
  HONE_SELECTED = 4  // The member of this device's portfolio that its selector ranks first.
} hone_provenance;

typedef enum {
  HONE_ROLE_IN = 1,      // Read, and left as it was.
  HONE_ROLE_OUT = 2,     // Written in full. A plan may read what it has written.
  HONE_ROLE_INOUT = 3,   // Read and updated in place.
  HONE_ROLE_SCRATCH = 4  // Working space.
} hone_role;

typedef struct {
  const char* name;
  const char* type;  // The type of each element, in OpenCL C.
  size_t size_bytes;
  hone_role role;
} hone_buffer;

typedef enum {
  HONE_ARGUMENT_BUFFER = 1,   // The plan's buffers[index].
  HONE_ARGUMENT_SCRATCH = 2,  // The plan's scratch[index].
  HONE_ARGUMENT_LOCAL = 3,    // size_bytes of local memory.
  HONE_ARGUMENT_SCALAR = 4    // The first size_bytes of value, as clSetKernelArg takes them.
} hone_argument_kind;

typedef struct {
  hone_argument_kind kind;
  unsigned index;
  size_t size_bytes;
  unsigned char value[8];
} hone_argument;

// One call of clEnqueueNDRangeKernel.
typedef struct {
  const char* kernel;
  unsigned dimensions;
  size_t global_size[3];
  size_t local_size[3];  // Zeros if the driver chooses.
  unsigned argument_count;
  hone_argument arguments[HONE_MAX_ARGUMENTS];
} hone_launch;

// Everything needed to run a candidate. A plan may be copied and is never freed: its strings are
// static.
typedef struct {
  const char* strategy;
  const char* params;  // "NAME=value NAME=value", sorted by name.
  hone_provenance provenance;
  int checked;          // 0 for a member or a neighbour's winner, unchecked at these sizes.
  const char** source;  // The source in pieces, as clCreateProgramWithSource takes it.
  unsigned source_count;
  const char* build_options;
  unsigned buffer_count;
  hone_buffer buffers[HONE_MAX_BUFFERS];  // The caller's buffers, in the manifest's order.
  unsigned scratch_count;
  hone_buffer scratch[HONE_MAX_SCRATCH];  // These need no initial contents.
  unsigned launch_count;
  hone_launch launches[HONE_MAX_LAUNCHES];  // Run these one after another.
  // The CL_DRIVER_VERSION under which the candidate passed its checks. Empty for the reference.
  const char* driver_version;
  int checked_in_range;  // 1 for a member that has passed at the awkward sizes around these.
} hone_plan;
