set(toolkits $ENV{CUDA_HOME} $ENV{CUDA_PATH} /usr/local/cuda /opt/cuda)
if(DEFINED ENV{CONDA_PREFIX})
    file(GLOB conda_targets $ENV{CONDA_PREFIX}/targets/*)
    list(APPEND toolkits ${conda_targets})
endif()
set(hints)
foreach(toolkit ${toolkits})
    list(APPEND hints ${toolkit}/include ${toolkit}/extras/CUPTI/include)
endforeach()

find_path(TARE_CUDA_INCLUDE_DIR cupti.h HINTS ${hints})
find_path(TARE_CUDA_DRIVER_INCLUDE_DIR cuda.h HINTS ${TARE_CUDA_INCLUDE_DIR} ${hints})
if(TARE_CUDA_INCLUDE_DIR)
    # Older headers, or a part of a toolkit, turn the plug-in off and do not stop the build.
    include(CheckCSourceCompiles)
    set(CMAKE_REQUIRED_INCLUDES ${TARE_CUDA_INCLUDE_DIR} ${TARE_CUDA_DRIVER_INCLUDE_DIR})
    set(CMAKE_REQUIRED_QUIET ON)
    check_c_source_compiles("#include <cupti.h>
                             int main(void) { return sizeof(CUpti_ActivityKernel9) == 0; }"
                            TARE_CUPTI_COMPILES)
    if(NOT TARE_CUPTI_COMPILES)
        message(STATUS "The cupti.h in ${TARE_CUDA_INCLUDE_DIR} is older than 11.8, or lacks CUDA's "
                       "headers: --devices will not have the plug-in cuda")
        unset(TARE_CUPTI_COMPILES CACHE)
        return()
    endif()
endif()

tare_plugin(cuda HEADER cupti.h HINTS ${hints})
if(TARGET tare-cuda)
    find_package(Threads REQUIRED)
    target_include_directories(tare-cuda SYSTEM PRIVATE ${TARE_CUDA_DRIVER_INCLUDE_DIR})
    target_link_libraries(tare-cuda PRIVATE ${CMAKE_THREAD_LIBS_INIT})
    # A build that travels to other machines looks in no folder of this one.
    set_property(SOURCE library.c APPEND PROPERTY COMPILE_DEFINITIONS
                 TARE_CUPTI_HEADERS="$<$<NOT:$<BOOL:${TARE_CONDA}>>:${TARE_CUDA_INCLUDE_DIR}>")
endif()
