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
  HONE_ROLE_SCRATCH = 4,  // Working space.
  HONE_ROLE_PREPARED = 5  // Written once from the constant inputs, and then only read.
} hone_role;

typedef struct {
  const char* name;
  const char* type;  // The type of each element, in OpenCL C.
  size_t size_bytes;
  hone_role role;
  size_t element_bytes;  // The size of one scalar, vector or struct.
  int constant, takes_offset, partial;  // As in the manifest. A partial output is HONE_ROLE_INOUT.
  unsigned image_format[2];  // Zeros, or an image's cl_channel_order and cl_channel_type.
  size_t image_extents[3];  // Its width, height and depth, with 0 for any that it lacks.
  // If `is_counted`, the size is size_bytes times an extent of at least 1 that is known only while
  // preparing: count_factor * prepared[count_buffer][count_index] + count_base.
  int is_counted;
  unsigned count_buffer;
  int64_t count_index, count_factor, count_base;
} hone_buffer;

typedef enum {
  HONE_ARGUMENT_BUFFER = 1,   // The plan's buffers[index].
  HONE_ARGUMENT_SCRATCH = 2,  // The plan's scratch[index].
  HONE_ARGUMENT_LOCAL = 3,    // size_bytes of local memory.
  HONE_ARGUMENT_SCALAR = 4,   // The first size_bytes of value, as clSetKernelArg takes them.
  HONE_ARGUMENT_PREPARED = 5,  // The plan's prepared[index].
  HONE_ARGUMENT_CALLERS_SCALAR = 6,  // The caller's value for the plan's scalars[index].
  // An integer of size_bytes: factor * (the element at which buffers[index] starts) + base.
  HONE_ARGUMENT_OFFSET = 7,
  HONE_ARGUMENT_NULL = 8,  // A null pointer.
  // A sampler. The index is its addressing mode less CL_ADDRESS_NONE, plus 8 if it is linear, plus 16
  // if it is normalized.
  HONE_ARGUMENT_SAMPLER = 9
} hone_argument_kind;

typedef struct {
  hone_argument_kind kind;
  unsigned index;
  size_t size_bytes;
  unsigned char value[HONE_MAX_VALUE_BYTES];
  int64_t factor, base;
  int is_signed;  // Whether an offset's type is.
} hone_argument;

// One call of clEnqueueNDRangeKernel, or one for each step: see hone_launch_at.
typedef struct hone_launch {
  const char* kernel;
  unsigned dimensions;
  size_t global_size[3];
  size_t local_size[3];  // Zeros if the driver chooses.
  unsigned argument_count;
  hone_argument arguments[HONE_MAX_ARGUMENTS];
  unsigned step_count;  // 1 unless the manifest repeats it.
  hone_status (*fill_step)(const int64_t* sizes_and_step, struct hone_launch* launch);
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
  unsigned scalar_count;
  hone_buffer scalars[HONE_MAX_SCALARS];  // The values that the caller gives at each run.
  unsigned prepared_count;
  hone_buffer prepared[HONE_MAX_PREPARED];
  unsigned prepare_count;  // That many of the first launches only fill the prepared buffers.
  unsigned size_count;
  int64_t sizes[HONE_MAX_SIZES + 1];  // For hone_launch_at.
  // A strategy that has a target has no source, but this code for clCreateProgramWithBinary. Else NULL.
  const unsigned char* binary;
  size_t binary_bytes;
} hone_plan;

// Gives one step of one of the plan's launches, which may be built in `room`, or NULL if that step has
// no work-items.
HONE_IMPL_FUNCTION const hone_launch* hone_launch_at(const hone_plan* plan, const hone_launch* launch,
                                                     unsigned step, hone_launch* room) {
  int64_t sizes_and_step[HONE_MAX_SIZES + 1];
  if (launch->fill_step == NULL) return launch;
  memcpy(sizes_and_step, plan->sizes, sizeof sizes_and_step);
  sizes_and_step[plan->size_count] = step;
  memset(room, 0, sizeof *room);
  return launch->fill_step(sizes_and_step, room) == HONE_OK ? room : NULL;
}
