/* Loads batches of numbers and transforms each on an OpenCL device, which stands still for much of
 * the run. docs/guides/idle-accelerator.md finds out why, and -DCURED builds it without the fault.
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { BATCHES = 20, NUMBERS = 64, LOADING_US = 10000 };

static const char *source = "kernel void transform(global uint *numbers) {"
                            "    uint x = numbers[get_global_id(0)];"
                            "    for (int i = 0; i < 100000; i++)"
                            "        x = (x ^ (x >> 15)) * 2654435761u;"
                            "    numbers[get_global_id(0)] = x;"
                            "}";

static cl_command_queue queue;
static cl_kernel kernel;
static cl_mem buffer;

static void check(cl_int status, const char *what)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "batches: cannot %s: OpenCL error %d\n", what, status);
        exit(1);
    }
}

static void open_device(void)
{
    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    check(clGetPlatformIDs(1, &platform, NULL), "find a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "find a device");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "make a context");
    queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status, "make a queue");
    buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, NUMBERS * sizeof(cl_uint), NULL, &status);
    check(status, "make a buffer");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status, "read the kernel");
    check(clBuildProgram(program, 1, &device, NULL, NULL, NULL), "build the kernel");
    kernel = clCreateKernel(program, "transform", &status);
    check(status, "find the kernel");
    check(clSetKernelArg(kernel, 0, sizeof(cl_mem), (const void *)&buffer), "set its argument");
}

/* The sleep stands for a slow disk. */
static void load_batch(int batch, cl_uint *numbers)
{
    usleep(LOADING_US);
    for (int i = 0; i < NUMBERS; i++)
        numbers[i] = (cl_uint)(batch * NUMBERS + i);
}

static void launch(const cl_uint *numbers)
{
    size_t items = NUMBERS, bytes = NUMBERS * sizeof *numbers;
    check(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, bytes, numbers, 0, NULL, NULL), "write");
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &items, 0, NULL, NULL), "launch");
    check(clFlush(queue), "flush");
}

static cl_uint collect(void)
{
    cl_uint results[NUMBERS], sum = 0;
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof results, results, 0, NULL, NULL),
          "read");
    for (int i = 0; i < NUMBERS; i++)
        sum += results[i];
    return sum;
}

int main(void)
{
    open_device();
    cl_uint numbers[NUMBERS], sum = 0;
    load_batch(0, numbers);
    for (int batch = 0; batch < BATCHES; batch++) {
        launch(numbers);
#ifdef CURED
        load_batch(batch + 1, numbers);
        sum += collect();
#else
        sum += collect();
        load_batch(batch + 1, numbers);
#endif
    }
    printf("sum %u\n", sum);
    return 0;
}
