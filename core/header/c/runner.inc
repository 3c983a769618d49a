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
  const char* refused;  // The name of the buffer or scalar that the last error was about, or NULL.
  unsigned char scalars[HONE_MAX_SCALARS][HONE_MAX_VALUE_BYTES];
  char has_scalar[HONE_MAX_SCALARS];
  size_t offsets[HONE_MAX_BUFFERS];
  cl_sampler samplers[32];  // By their arguments' index, made on first use.
  cl_mem prepared[HONE_MAX_PREPARED];
  size_t prepared_bytes[HONE_MAX_PREPARED];
  char is_allocated[HONE_MAX_PREPARED];  // Whether each has its size for the present constants.
  int is_prepared;  // Whether hone_runner_prepare has prepared for `constants`.
  cl_mem constants[HONE_MAX_BUFFERS];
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
      plan->binary != NULL
          ? clCreateProgramWithBinary(context, 1, &device, &plan->binary_bytes, &runner->plan.binary, NULL, &error)
          : clCreateProgramWithSource(context, plan->source_count, plan->source, NULL, &error);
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

// Gives one of the plan's scalars its value for the following runs. Returns CL_INVALID_ARG_INDEX for an
// unknown name, and CL_INVALID_ARG_SIZE for another size than that of the scalar's type.
HONE_IMPL_FUNCTION cl_int hone_runner_set_scalar(hone_runner* runner, const char* name,
                                                 size_t size_bytes, const void* value) {
  runner->refused = name;
  for (unsigned k = 0; k < runner->plan.scalar_count; ++k) {
    if (strcmp(name, runner->plan.scalars[k].name) != 0) continue;
    if (size_bytes != runner->plan.scalars[k].size_bytes) return CL_INVALID_ARG_SIZE;
    memcpy(runner->scalars[k], value, size_bytes);
    runner->has_scalar[k] = 1;
    runner->refused = NULL;
    return CL_SUCCESS;
  }
  return CL_INVALID_ARG_INDEX;
}

// Sets the element at which a buffer's data starts in the following runs; at first, 0. Returns
// CL_INVALID_ARG_INDEX unless the manifest has such a buffer with `offset = true`.
HONE_IMPL_FUNCTION cl_int hone_runner_set_offset(hone_runner* runner, const char* name, size_t offset) {
  for (unsigned k = 0; k < runner->plan.buffer_count; ++k) {
    const hone_buffer* buffer = &runner->plan.buffers[k];
    if (strcmp(name, buffer->name) != 0 || !buffer->takes_offset) continue;
    if (buffer->constant && offset != runner->offsets[k]) runner->is_prepared = 0;
    runner->offsets[k] = offset;
    return CL_SUCCESS;
  }
  runner->refused = name;
  return CL_INVALID_ARG_INDEX;
}

HONE_IMPL_FUNCTION cl_int hone_impl_inspect_image(const hone_buffer* buffer, cl_mem memory) {
  const cl_image_info extents[] = {CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH};
  cl_image_format format;
  if (clGetImageInfo(memory, CL_IMAGE_FORMAT, sizeof format, &format, NULL) ||
      format.image_channel_order != buffer->image_format[0] ||
      format.image_channel_data_type != buffer->image_format[1]) {
    return CL_IMAGE_FORMAT_MISMATCH;
  }
  for (unsigned d = 0; d < 3 && buffer->image_extents[d] != 0; ++d) {
    size_t extent = 0;
    clGetImageInfo(memory, extents[d], sizeof extent, &extent, NULL);
    if (extent != buffer->image_extents[d]) return CL_INVALID_IMAGE_SIZE;
  }
  return CL_SUCCESS;
}

// Where a buffer lies in its allocation, which for a sub-buffer is its parent.
typedef struct {
  cl_mem allocation;  // NULL for the host's memory.
  uintptr_t start;
  cl_mem_flags flags;
} hone_impl_place;

// Finds where `memory` lies, and returns an error unless it can serve as `buffer`.
HONE_IMPL_FUNCTION cl_int hone_impl_inspect(const hone_buffer* buffer, cl_mem memory,
                                            size_t first_element, cl_context context,
                                            hone_impl_place* place) {
  cl_context owner = NULL;
  size_t size_bytes = 0;
  size_t offset = 0;
  cl_mem parent = NULL;
  cl_mem_flags allocation_flags = 0;
  void* host = NULL;
  cl_mem_object_type type = 0;
  cl_mem_object_type wanted_type = CL_MEM_OBJECT_BUFFER;
  if (buffer->image_extents[0] != 0) wanted_type = 0x10F4;  // CL_MEM_OBJECT_IMAGE1D.
  if (buffer->image_extents[1] != 0) wanted_type = CL_MEM_OBJECT_IMAGE2D;
  if (buffer->image_extents[2] != 0) wanted_type = CL_MEM_OBJECT_IMAGE3D;
  if (memory == NULL || clGetMemObjectInfo(memory, CL_MEM_CONTEXT, sizeof owner, &owner, NULL) ||
      clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof size_bytes, &size_bytes, NULL) ||
      clGetMemObjectInfo(memory, CL_MEM_FLAGS, sizeof place->flags, &place->flags, NULL) ||
      clGetMemObjectInfo(memory, CL_MEM_OFFSET, sizeof offset, &offset, NULL) ||
      clGetMemObjectInfo(memory, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof parent, &parent, NULL) ||
      clGetMemObjectInfo(memory, CL_MEM_TYPE, sizeof type, &type, NULL) || type != wanted_type) {
    return CL_INVALID_MEM_OBJECT;
  }
  if (owner != context) return CL_INVALID_CONTEXT;
  if (type == CL_MEM_OBJECT_BUFFER &&
      (size_bytes < buffer->size_bytes ||
       first_element > (size_bytes - buffer->size_bytes) / buffer->element_bytes)) {
    return CL_INVALID_BUFFER_SIZE;
  }
  if ((buffer->role != HONE_ROLE_IN && (place->flags & CL_MEM_READ_ONLY) != 0) ||
      (buffer->role != HONE_ROLE_OUT && !buffer->partial &&
       (place->flags & CL_MEM_WRITE_ONLY) != 0)) {
    return CL_INVALID_OPERATION;
  }
  place->allocation = parent != NULL ? parent : memory;
  place->start = offset + first_element * buffer->element_bytes;
  if (type != CL_MEM_OBJECT_BUFFER) return hone_impl_inspect_image(buffer, memory);
  if (clGetMemObjectInfo(place->allocation, CL_MEM_FLAGS, sizeof allocation_flags,
                         &allocation_flags, NULL) ||
      clGetMemObjectInfo(place->allocation, CL_MEM_HOST_PTR, sizeof host, &host, NULL)) {
    return CL_INVALID_MEM_OBJECT;
  }
  if ((allocation_flags & CL_MEM_USE_HOST_PTR) == 0) return CL_SUCCESS;
  place->allocation = NULL;
  place->start += (uintptr_t)host;
  // The widest OpenCL type needs this alignment, and a CPU's driver uses a host pointer as it is.
  return ((uintptr_t)host + offset) % 128 == 0 ? CL_SUCCESS : CL_INVALID_HOST_PTR;
}

// The memory that kernels get for each of the caller's buffers, and where the data starts in it.
typedef struct {
  cl_mem memory[HONE_MAX_BUFFERS];
  size_t offsets[HONE_MAX_BUFFERS];
} hone_impl_call;

// Checks the queue and the caller's `buffers`, or only the constant ones, and fills `call`.
HONE_IMPL_FUNCTION cl_int hone_impl_bind(hone_runner* runner, cl_command_queue queue, unsigned buffer_count,
                                         const cl_mem* buffers, int only_constants, hone_impl_call* call) {
  const hone_buffer* needed = runner->plan.buffers;
  hone_impl_place places[HONE_MAX_BUFFERS];
  cl_command_queue_properties properties = 0;
  memset(call, 0, sizeof *call);
  runner->refused = NULL;
  if (runner->plan.launch_count == 0) return CL_INVALID_PROGRAM;
  if (buffer_count != runner->plan.buffer_count || buffers == NULL) return CL_INVALID_VALUE;
  if (clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL) ||
      (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
    return CL_INVALID_COMMAND_QUEUE;
  }
  for (unsigned k = 0; k < buffer_count; ++k) {
    if (only_constants && !needed[k].constant) continue;
    runner->refused = needed[k].name;
    cl_int error = hone_impl_inspect(&needed[k], buffers[k], runner->offsets[k], runner->context, &places[k]);
    if (error != CL_SUCCESS) return error;
    for (unsigned j = 0; j < k && !only_constants; ++j) {
      if ((needed[j].role != HONE_ROLE_IN || needed[k].role != HONE_ROLE_IN) &&
          places[j].allocation == places[k].allocation &&
          places[j].start < places[k].start + needed[k].size_bytes &&
          places[k].start < places[j].start + needed[j].size_bytes) {
        return CL_MEM_COPY_OVERLAP;
      }
    }
    const int is_staged = (places[k].flags & CL_MEM_WRITE_ONLY) != 0 && needed[k].image_format[0] == 0;
    if (is_staged && runner->staging[k] == NULL) {
      runner->staging[k] =
          clCreateBuffer(runner->context, CL_MEM_READ_WRITE, needed[k].size_bytes, NULL, &error);
      if (error != CL_SUCCESS) return error;
    }
    call->memory[k] = is_staged ? runner->staging[k] : buffers[k];
    call->offsets[k] = is_staged ? 0 : runner->offsets[k];
  }
  runner->refused = NULL;
  return CL_SUCCESS;
}

// Gives a prepared buffer its memory, after waiting for the count that its size may depend on.
HONE_IMPL_FUNCTION cl_int hone_impl_allocate_prepared(hone_runner* runner, cl_command_queue queue, unsigned k) {
  const hone_buffer* buffer = &runner->plan.prepared[k];
  cl_int error = CL_SUCCESS;
  double extent = 1;
  if (buffer->is_counted && runner->is_allocated[buffer->count_buffer]) {
    const char* type = runner->plan.prepared[buffer->count_buffer].type;
    const char letter = type[type[0] == 'u' ? 1 : 0];
    const size_t size_bytes = letter == 'c' ? 1 : letter == 's' ? 2 : letter == 'i' ? 4 : 8;
    uint64_t bits = 0;  // Every OpenCL device that Hone runs on is little-endian.
    error = clEnqueueReadBuffer(queue, runner->prepared[buffer->count_buffer], CL_TRUE,
                                (size_t)buffer->count_index * size_bytes, size_bytes, &bits, 0, NULL, NULL);
    const uint64_t sign = type[0] == 'u' ? 0 : (uint64_t)1 << (8 * size_bytes - 1);
    extent = (double)(int64_t)((bits ^ sign) - sign) * (double)buffer->count_factor + (double)buffer->count_base;
  }
  if (error != CL_SUCCESS) return error;
  if (extent < 0 || extent * (double)buffer->size_bytes > 1e15) return CL_INVALID_BUFFER_SIZE;
  const size_t size_bytes = (extent < 1 ? 1 : (size_t)extent) * buffer->size_bytes;
  if (runner->prepared_bytes[k] < size_bytes) {
    if (runner->prepared[k] != NULL) clReleaseMemObject(runner->prepared[k]);
    runner->prepared[k] = clCreateBuffer(runner->context, CL_MEM_READ_WRITE, size_bytes, NULL, &error);
    runner->prepared_bytes[k] = error == CL_SUCCESS ? size_bytes : 0;
  }
  runner->is_allocated[k] = error == CL_SUCCESS;
  return error;
}

#ifdef __GNUC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"  // These work in every version.
#endif
HONE_IMPL_FUNCTION cl_sampler hone_impl_make_sampler(cl_context context, unsigned bits, cl_int* error) {
  return clCreateSampler(context, bits / 16, CL_ADDRESS_NONE + bits % 8,
                         CL_FILTER_NEAREST + bits / 8 % 2, error);
}

HONE_IMPL_FUNCTION cl_int hone_impl_mark(cl_command_queue queue, cl_event* done) {
  return clEnqueueMarker(queue, done);
}
#ifdef __GNUC__
#pragma GCC diagnostic pop
#endif

HONE_IMPL_FUNCTION cl_int hone_impl_set_argument(hone_runner* runner, cl_command_queue queue, cl_kernel kernel,
                                                 cl_uint position, const hone_argument* argument,
                                                 const hone_impl_call* call) {
  const unsigned k = argument->index;
  const hone_argument_kind kind = argument->kind;
  cl_int error = CL_SUCCESS;
  if (kind == HONE_ARGUMENT_LOCAL || kind == HONE_ARGUMENT_SCALAR) {
    return clSetKernelArg(kernel, position, argument->size_bytes, kind == HONE_ARGUMENT_LOCAL ? NULL : argument->value);
  }
  if (kind == HONE_ARGUMENT_CALLERS_SCALAR) {
    return clSetKernelArg(kernel, position, runner->plan.scalars[k].size_bytes, runner->scalars[k]);
  }
  if (kind == HONE_ARGUMENT_OFFSET) {
    unsigned char bytes[8];
    const hone_impl_value scaled = hone_impl_multiply(hone_impl_int((int64_t)call->offsets[k]), hone_impl_int(argument->factor));
    if (hone_impl_encode(bytes, argument->is_signed ? 'i' : 'u', argument->size_bytes,
                         hone_impl_add(scaled, hone_impl_int(argument->base)))) {
      return clSetKernelArg(kernel, position, argument->size_bytes, bytes);
    }
    runner->refused = runner->plan.buffers[k].name;
    return CL_INVALID_ARG_VALUE;
  }
  if (kind == HONE_ARGUMENT_SAMPLER) {
    if (runner->samplers[k] == NULL) runner->samplers[k] = hone_impl_make_sampler(runner->context, k, &error);
    return error != CL_SUCCESS ? error : clSetKernelArg(kernel, position, sizeof(cl_sampler), &runner->samplers[k]);
  }
  if (kind == HONE_ARGUMENT_PREPARED && !runner->is_allocated[k]) error = hone_impl_allocate_prepared(runner, queue, k);
  cl_mem memory = NULL;
  if (kind == HONE_ARGUMENT_BUFFER) memory = call->memory[k];
  if (kind == HONE_ARGUMENT_SCRATCH) memory = runner->scratch[k];
  if (kind == HONE_ARGUMENT_PREPARED) memory = runner->prepared[k];
  return error != CL_SUCCESS ? error : clSetKernelArg(kernel, position, sizeof(cl_mem), &memory);
}

// Queues the launches from `first` up to `end`. `done`, unless NULL, gets the last one's event.
HONE_IMPL_FUNCTION cl_int hone_impl_launch(hone_runner* runner, cl_command_queue queue, unsigned first,
                                           unsigned end, const hone_impl_call* call, cl_event* done) {
  cl_int error = CL_SUCCESS;
  hone_launch room;
  for (unsigned k = first; k < end; ++k) {
    const unsigned step_count = runner->plan.launches[k].step_count;
    for (unsigned step = 0; step < step_count && error == CL_SUCCESS; ++step) {
      const hone_launch* launch = hone_launch_at(&runner->plan, &runner->plan.launches[k], step, &room);
      cl_event* event = k + 1 == end && step + 1 == step_count ? done : NULL;
      if (launch == NULL) {
        if (event != NULL) error = hone_impl_mark(queue, event);
        continue;
      }
      for (unsigned a = 0; a < launch->argument_count && error == CL_SUCCESS; ++a) {
        error = hone_impl_set_argument(runner, queue, runner->kernels[k], a, &launch->arguments[a], call);
      }
      if (error != CL_SUCCESS) break;
      error = clEnqueueNDRangeKernel(queue, runner->kernels[k], launch->dimensions, NULL, launch->global_size,
                                     launch->local_size[0] != 0 ? launch->local_size : NULL, 0, NULL, event);
    }
  }
  return error;
}

HONE_IMPL_FUNCTION cl_int hone_impl_prepare(hone_runner* runner, cl_command_queue queue, const hone_impl_call* call) {
  runner->is_prepared = 0;
  memset(runner->is_allocated, 0, sizeof runner->is_allocated);
  return hone_impl_launch(runner, queue, 0, runner->plan.prepare_count, call, NULL);
}

// Queues what the plan prepares from its constant inputs, so that runs with those same buffers need
// not. Call it again if their contents change. The arguments and errors are as for hone_runner_enqueue,
// but the buffers that are not constant may be NULL.
HONE_IMPL_FUNCTION cl_int hone_runner_prepare(hone_runner* runner, cl_command_queue queue,
                                              unsigned buffer_count, const cl_mem* buffers) {
  hone_impl_call call;
  cl_int error = hone_impl_bind(runner, queue, buffer_count, buffers, 1, &call);
  if (error == CL_SUCCESS) error = hone_impl_prepare(runner, queue, &call);
  // They are retained, so that no other buffer can get the same handle.
  for (unsigned k = 0; k < buffer_count && error == CL_SUCCESS; ++k) {
    if (call.memory[k] != NULL) clRetainMemObject(call.memory[k]);
    if (runner->constants[k] != NULL) clReleaseMemObject(runner->constants[k]);
    runner->constants[k] = call.memory[k];
  }
  runner->is_prepared = error == CL_SUCCESS;
  return error;
}

// Puts the launches on `queue`, and does not wait for them. `buffers` are in the order of the
// plan's buffers. A plan may read its outputs, so a CL_MEM_WRITE_ONLY output is computed in another
// buffer and then copied. `done`, unless NULL, gets the last command's event. These errors are
// returned before anything is queued, and `runner->refused` then names any buffer or scalar at fault:
//
//   CL_INVALID_COMMAND_QUEUE  an out-of-order queue
//   CL_INVALID_VALUE          too few or too many buffers
//   CL_INVALID_KERNEL_ARGS    a scalar that has not been set
//   CL_INVALID_BUFFER_SIZE    a buffer that is too small
//   CL_INVALID_MEM_OBJECT     an image for a buffer, or the reverse, or one of other dimensions
//   CL_IMAGE_FORMAT_MISMATCH, CL_INVALID_IMAGE_SIZE    another image than the manifest's
//   CL_INVALID_CONTEXT        a buffer of another context
//   CL_INVALID_OPERATION      a CL_MEM_READ_ONLY output, or a CL_MEM_WRITE_ONLY input
//   CL_INVALID_HOST_PTR       CL_MEM_USE_HOST_PTR memory that is not aligned to 128 bytes
//   CL_MEM_COPY_OVERLAP       an output that shares memory with another buffer
//
// An offset that overflows a kernel's parameter gives CL_INVALID_ARG_VALUE, at that launch.
HONE_IMPL_FUNCTION cl_int hone_runner_enqueue(hone_runner* runner, cl_command_queue queue,
                                              unsigned buffer_count, const cl_mem* buffers,
                                              cl_event* done) {
  const hone_plan* plan = &runner->plan;
  hone_impl_call call;
  cl_int error = hone_impl_bind(runner, queue, buffer_count, buffers, 0, &call);
  for (unsigned k = 0; k < plan->scalar_count && error == CL_SUCCESS; ++k) {
    if (runner->has_scalar[k]) continue;
    runner->refused = plan->scalars[k].name;
    error = CL_INVALID_KERNEL_ARGS;
  }
  unsigned copies_left = 0;
  for (unsigned k = 0; k < buffer_count && error == CL_SUCCESS; ++k) {
    const hone_buffer* buffer = &plan->buffers[k];
    if (buffer->constant && buffers[k] != runner->constants[k]) runner->is_prepared = 0;
    if (call.memory[k] == buffers[k]) continue;
    ++copies_left;
    if (!buffer->partial) continue;
    error = clEnqueueCopyBuffer(queue, buffers[k], call.memory[k], runner->offsets[k] * buffer->element_bytes, 0,
                                buffer->size_bytes, 0, NULL, NULL);
  }
  if (error == CL_SUCCESS && !runner->is_prepared) error = hone_impl_prepare(runner, queue, &call);
  if (error == CL_SUCCESS) {
    error = hone_impl_launch(runner, queue, plan->prepare_count, plan->launch_count, &call, copies_left == 0 ? done : NULL);
  }
  for (unsigned k = 0; k < buffer_count && error == CL_SUCCESS; ++k) {
    if (call.memory[k] == buffers[k]) continue;
    error = clEnqueueCopyBuffer(queue, call.memory[k], buffers[k], 0, runner->offsets[k] * plan->buffers[k].element_bytes,
                                plan->buffers[k].size_bytes, 0, NULL, --copies_left == 0 ? done : NULL);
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
    if (runner->constants[k] != NULL) clReleaseMemObject(runner->constants[k]);
  }
  for (unsigned k = 0; k < runner->plan.prepared_count; ++k) {
    if (runner->prepared[k] != NULL) clReleaseMemObject(runner->prepared[k]);
  }
  for (unsigned k = 0; k < sizeof runner->samplers / sizeof(cl_sampler); ++k) {
    if (runner->samplers[k] != NULL) clReleaseSampler(runner->samplers[k]);
  }
  if (runner->program != NULL) clReleaseProgram(runner->program);
  memset(runner, 0, sizeof *runner);
}

#endif  // HONE_IMPL_RUNNER_H_
