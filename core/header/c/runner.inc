#if defined(CL_SUCCESS) && !defined(HONE_IMPL_RUNNER_H_)
#define HONE_IMPL_RUNNER_H_

// Owns a plan's built kernels and scratch buffers. Use a runner from one thread, and on one queue,
// at a time.
typedef struct {
  hone_plan plan;
  cl_context context;
  cl_program program;
  cl_kernel kernels[HONE_MAX_LAUNCHES];
  cl_mem scratch[HONE_MAX_SCRATCH];
  cl_mem staging[HONE_MAX_BUFFERS];  // Stand-ins for write-only outputs, made on first use.
} hone_runner;

// Builds `plan` and allocates its scratch. Call hone_runner_release even if this fails. After
// CL_BUILD_PROGRAM_FAILURE, the build log can be read from `runner->program` until then.
HONE_IMPL_FUNCTION cl_int hone_runner_init(hone_runner* runner, const hone_plan* plan,
                                           cl_context context, cl_device_id device) {
  cl_int error = CL_SUCCESS;
  memset(runner, 0, sizeof *runner);
  runner->plan = *plan;
  runner->context = context;
  runner->program =
      clCreateProgramWithSource(context, plan->source_count, plan->source, NULL, &error);
  if (error != CL_SUCCESS) return error;
  error = clBuildProgram(runner->program, 1, &device, plan->build_options, NULL, NULL);
  for (unsigned k = 0; k < plan->launch_count && error == CL_SUCCESS; ++k) {
    runner->kernels[k] = clCreateKernel(runner->program, plan->launches[k].kernel, &error);
  }
  for (unsigned k = 0; k < plan->scratch_count && error == CL_SUCCESS; ++k) {
    runner->scratch[k] =
        clCreateBuffer(context, CL_MEM_READ_WRITE, plan->scratch[k].size_bytes, NULL, &error);
  }
  return error;
}

HONE_IMPL_FUNCTION cl_int hone_impl_set_argument(cl_kernel kernel, cl_uint position,
                                                 const hone_argument* argument,
                                                 const cl_mem* buffers, const cl_mem* scratch) {
  if (argument->kind == HONE_ARGUMENT_LOCAL) {
    return clSetKernelArg(kernel, position, argument->size_bytes, NULL);
  }
  if (argument->kind == HONE_ARGUMENT_SCALAR) {
    return clSetKernelArg(kernel, position, argument->size_bytes, argument->value);
  }
  const cl_mem* memory = argument->kind == HONE_ARGUMENT_BUFFER ? buffers : scratch;
  return clSetKernelArg(kernel, position, sizeof(cl_mem), &memory[argument->index]);
}

// Where a buffer lies in its allocation, which for a sub-buffer is its parent.
typedef struct {
  cl_mem allocation;  // NULL for the host's memory.
  uintptr_t start;
  cl_mem_flags flags;
} hone_impl_place;

// Finds where `memory` lies, and returns an error unless it can serve as `buffer`.
HONE_IMPL_FUNCTION cl_int hone_impl_inspect(const hone_buffer* buffer, cl_mem memory,
                                            cl_context context, hone_impl_place* place) {
  cl_context owner = NULL;
  size_t size_bytes = 0;
  size_t offset = 0;
  cl_mem parent = NULL;
  cl_mem_flags allocation_flags = 0;
  void* host = NULL;
  if (memory == NULL || clGetMemObjectInfo(memory, CL_MEM_CONTEXT, sizeof owner, &owner, NULL) ||
      clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof size_bytes, &size_bytes, NULL) ||
      clGetMemObjectInfo(memory, CL_MEM_FLAGS, sizeof place->flags, &place->flags, NULL) ||
      clGetMemObjectInfo(memory, CL_MEM_OFFSET, sizeof offset, &offset, NULL) ||
      clGetMemObjectInfo(memory, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof parent, &parent, NULL)) {
    return CL_INVALID_MEM_OBJECT;
  }
  if (owner != context) return CL_INVALID_CONTEXT;
  if (size_bytes < buffer->size_bytes) return CL_INVALID_BUFFER_SIZE;
  if ((buffer->role != HONE_ROLE_IN && (place->flags & CL_MEM_READ_ONLY) != 0) ||
      (buffer->role != HONE_ROLE_OUT && (place->flags & CL_MEM_WRITE_ONLY) != 0)) {
    return CL_INVALID_OPERATION;
  }
  place->allocation = parent != NULL ? parent : memory;
  place->start = offset;
  if (clGetMemObjectInfo(place->allocation, CL_MEM_FLAGS, sizeof allocation_flags,
                         &allocation_flags, NULL) ||
      clGetMemObjectInfo(place->allocation, CL_MEM_HOST_PTR, sizeof host, &host, NULL)) {
    return CL_INVALID_MEM_OBJECT;
  }
  if ((allocation_flags & CL_MEM_USE_HOST_PTR) == 0) return CL_SUCCESS;
  place->allocation = NULL;
  place->start += (uintptr_t)host;
  // The widest OpenCL type needs this alignment, and a CPU's driver uses a host pointer as it is.
  return place->start % 128 == 0 ? CL_SUCCESS : CL_INVALID_HOST_PTR;
}

// Checks the caller's `buffers`, and fills `memory` with the buffers to pass to the kernels.
HONE_IMPL_FUNCTION cl_int hone_impl_bind(hone_runner* runner, const cl_mem* buffers,
                                         cl_mem* memory) {
  const hone_buffer* needed = runner->plan.buffers;
  hone_impl_place places[HONE_MAX_BUFFERS];
  for (unsigned k = 0; k < runner->plan.buffer_count; ++k) {
    cl_int error = hone_impl_inspect(&needed[k], buffers[k], runner->context, &places[k]);
    if (error != CL_SUCCESS) return error;
    for (unsigned j = 0; j < k; ++j) {
      if ((needed[j].role != HONE_ROLE_IN || needed[k].role != HONE_ROLE_IN) &&
          places[j].allocation == places[k].allocation &&
          places[j].start < places[k].start + needed[k].size_bytes &&
          places[k].start < places[j].start + needed[j].size_bytes) {
        return CL_MEM_COPY_OVERLAP;
      }
    }
    memory[k] = buffers[k];
    if ((places[k].flags & CL_MEM_WRITE_ONLY) == 0) continue;
    if (runner->staging[k] == NULL) {
      runner->staging[k] =
          clCreateBuffer(runner->context, CL_MEM_READ_WRITE, needed[k].size_bytes, NULL, &error);
      if (error != CL_SUCCESS) return error;
    }
    memory[k] = runner->staging[k];
  }
  return CL_SUCCESS;
}

// Puts the launches on `queue`, and does not wait for them. `buffers` are in the order of the
// plan's buffers. A plan may read its outputs, so a CL_MEM_WRITE_ONLY output is computed in another
// buffer and then copied. `done`, unless NULL, gets the last command's event. These errors are
// returned before anything is queued:
//
//   CL_INVALID_COMMAND_QUEUE  an out-of-order queue
//   CL_INVALID_VALUE          too few or too many buffers
//   CL_INVALID_BUFFER_SIZE    a buffer that is too small
//   CL_INVALID_CONTEXT        a buffer of another context
//   CL_INVALID_OPERATION      a CL_MEM_READ_ONLY output, or a CL_MEM_WRITE_ONLY input
//   CL_INVALID_HOST_PTR       CL_MEM_USE_HOST_PTR memory that is not aligned to 128 bytes
//   CL_MEM_COPY_OVERLAP       an output that shares memory with another buffer
HONE_IMPL_FUNCTION cl_int hone_runner_enqueue(hone_runner* runner, cl_command_queue queue,
                                              unsigned buffer_count, const cl_mem* buffers,
                                              cl_event* done) {
  const hone_plan* plan = &runner->plan;
  cl_command_queue_properties properties = 0;
  cl_mem memory[HONE_MAX_BUFFERS] = {NULL};
  if (plan->launch_count == 0) return CL_INVALID_PROGRAM;
  if (buffer_count != plan->buffer_count || buffers == NULL) return CL_INVALID_VALUE;
  if (clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL) ||
      (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
    return CL_INVALID_COMMAND_QUEUE;
  }
  cl_int error = hone_impl_bind(runner, buffers, memory);
  unsigned commands_left = plan->launch_count;
  for (unsigned k = 0; k < buffer_count; ++k) commands_left += memory[k] != buffers[k] ? 1u : 0u;
  for (unsigned k = 0; k < plan->launch_count && error == CL_SUCCESS; ++k) {
    const hone_launch* launch = &plan->launches[k];
    for (unsigned a = 0; a < launch->argument_count && error == CL_SUCCESS; ++a) {
      error = hone_impl_set_argument(runner->kernels[k], a, &launch->arguments[a], memory,
                                     runner->scratch);
    }
    if (error != CL_SUCCESS) break;
    error = clEnqueueNDRangeKernel(queue, runner->kernels[k], launch->dimensions, NULL,
                                   launch->global_size,
                                   launch->local_size[0] != 0 ? launch->local_size : NULL, 0, NULL,
                                   --commands_left == 0 ? done : NULL);
  }
  for (unsigned k = 0; k < buffer_count && error == CL_SUCCESS; ++k) {
    if (memory[k] == buffers[k]) continue;
    error = clEnqueueCopyBuffer(queue, memory[k], buffers[k], 0, 0, plan->buffers[k].size_bytes, 0,
                                NULL, --commands_left == 0 ? done : NULL);
  }
  return error;
}

// Frees the runner's OpenCL objects. Queued launches still run. Releasing twice is harmless.
HONE_IMPL_FUNCTION void hone_runner_release(hone_runner* runner) {
  for (unsigned k = 0; k < runner->plan.launch_count; ++k) {
    if (runner->kernels[k] != NULL) clReleaseKernel(runner->kernels[k]);
  }
  for (unsigned k = 0; k < runner->plan.scratch_count; ++k) {
    if (runner->scratch[k] != NULL) clReleaseMemObject(runner->scratch[k]);
  }
  for (unsigned k = 0; k < runner->plan.buffer_count; ++k) {
    if (runner->staging[k] != NULL) clReleaseMemObject(runner->staging[k]);
  }
  if (runner->program != NULL) clReleaseProgram(runner->program);
  memset(runner, 0, sizeof *runner);
}

#endif  // HONE_IMPL_RUNNER_H_
