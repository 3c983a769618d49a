#if defined(CL_SUCCESS) && !defined(HONE_IMPL_RUNNER_H_)
#define HONE_IMPL_RUNNER_H_

// A plan with its built kernels and its scratch buffers. Use it from one thread, and on one queue,
// at a time.
typedef struct {
  hone_plan plan;
  cl_program program;
  cl_kernel kernels[HONE_MAX_LAUNCHES];
  cl_mem scratch[HONE_MAX_SCRATCH];
} hone_runner;

// Builds `plan` and allocates its scratch. Release the runner even if this fails; until then, after
// CL_BUILD_PROGRAM_FAILURE, its program holds the build log.
HONE_IMPL_FUNCTION cl_int hone_runner_init(hone_runner* runner, const hone_plan* plan,
                                           cl_context context, cl_device_id device) {
  cl_int error = CL_SUCCESS;
  memset(runner, 0, sizeof *runner);
  runner->plan = *plan;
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

// Puts the launches on an in-order `queue`, and does not wait for them. `buffers` are in the order
// of the plan's; too few, too many or too small ones are refused. `done`, unless NULL, gets the
// last launch's event.
HONE_IMPL_FUNCTION cl_int hone_runner_enqueue(hone_runner* runner, cl_command_queue queue,
                                              unsigned buffer_count, const cl_mem* buffers,
                                              cl_event* done) {
  const hone_plan* plan = &runner->plan;
  cl_int error = CL_SUCCESS;
  if (plan->launch_count == 0) return CL_INVALID_PROGRAM;
  if (buffer_count != plan->buffer_count) return CL_INVALID_VALUE;
  for (unsigned k = 0; k < buffer_count && error == CL_SUCCESS; ++k) {
    size_t size_bytes = 0;
    error = clGetMemObjectInfo(buffers[k], CL_MEM_SIZE, sizeof size_bytes, &size_bytes, NULL);
    if (error == CL_SUCCESS && size_bytes < plan->buffers[k].size_bytes)
      return CL_INVALID_BUFFER_SIZE;
  }
  for (unsigned k = 0; k < plan->launch_count && error == CL_SUCCESS; ++k) {
    const hone_launch* launch = &plan->launches[k];
    for (unsigned a = 0; a < launch->argument_count && error == CL_SUCCESS; ++a) {
      error = hone_impl_set_argument(runner->kernels[k], a, &launch->arguments[a], buffers,
                                     runner->scratch);
    }
    if (error != CL_SUCCESS) break;
    error = clEnqueueNDRangeKernel(queue, runner->kernels[k], launch->dimensions, NULL,
                                   launch->global_size,
                                   launch->local_size[0] != 0 ? launch->local_size : NULL, 0, NULL,
                                   k + 1 == plan->launch_count ? done : NULL);
  }
  return error;
}

// Launches that are already queued still run. Releasing twice is harmless.
HONE_IMPL_FUNCTION void hone_runner_release(hone_runner* runner) {
  for (unsigned k = 0; k < runner->plan.launch_count; ++k) {
    if (runner->kernels[k] != NULL) clReleaseKernel(runner->kernels[k]);
  }
  for (unsigned k = 0; k < runner->plan.scratch_count; ++k) {
    if (runner->scratch[k] != NULL) clReleaseMemObject(runner->scratch[k]);
  }
  if (runner->program != NULL) clReleaseProgram(runner->program);
  memset(runner, 0, sizeof *runner);
}

#endif  // HONE_IMPL_RUNNER_H_
