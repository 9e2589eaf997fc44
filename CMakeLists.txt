cmake_minimum_required(VERSION 3.18)
set(TARE_CONDA "" CACHE PATH "Tools and libraries of conda-forge, to build with and to carry")
if(TARE_CONDA)
    set(CMAKE_TOOLCHAIN_FILE ${CMAKE_CURRENT_SOURCE_DIR}/cmake/Conda.cmake)
endif()
project(tare VERSION 0.1.0 DESCRIPTION "A Linux profiler" LANGUAGES C)

option(TARE_WERROR "Treat warnings as errors" OFF)
option(TARE_TESTS "Build the unit tests and benchmark drivers" OFF)
option(TARE_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
option(TARE_IN_PROGRAM_ONLY "Build only what runs inside a program and needs libc alone" OFF)
set(TARE_SANITIZE "" CACHE STRING "Sanitizers for tare's own process, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

if(TARE_CONDA)
    set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Libraries") # the same on every system
    # conda's compiler adds its own folder to the RPATH of all that it links. With the rules that
    # it was built with, it does not.
    set(specs ${PROJECT_BINARY_DIR}/builtin.specs)
    execute_process(COMMAND ${CMAKE_C_COMPILER} -dumpspecs OUTPUT_FILE ${specs})
    add_link_options(-specs=${specs} LINKER:--as-needed)
endif()

include(GNUInstallDirs)
include(cmake/Modules.cmake)

set(CMAKE_C_STANDARD 11)
if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.21)
    set(CMAKE_C_STANDARD 17)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
# The build tree has the layout of an installation, so the binary finds its agent in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tare)

add_compile_definitions(_GNU_SOURCE TARE_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes)
if(TARE_WERROR)
    add_compile_options(-Werror)
endif()
include_directories(src ${PROJECT_BINARY_DIR}/generated)

set(folders src/wire src/unwind src/python src/runtime src/agent)
if(NOT TARE_IN_PROGRAM_ONLY)
    include(cmake/Dependencies.cmake)
    list(APPEND folders src/base src/codec src/symbols src/store src/derive src/stacks src/record
         src/import src/causal src/analysis src/export src/extension src/bench src/server src/cli
         src/probes fleet examples)
    if(TARE_TESTS)
        enable_testing()
        list(APPEND folders tests benchmarks)
    endif()
endif()
foreach(folder ${folders})
    add_subdirectory(${folder})
endforeach()

if(NOT TARE_IN_PROGRAM_ONLY)
    if(TARE_CONDA)
        include(cmake/Bundle.cmake)
    endif()
    include(cmake/Packages.cmake)
endif()
