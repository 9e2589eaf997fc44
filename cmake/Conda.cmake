# The toolchain of a build that takes nothing from the system. TARE_CONDA holds two environments of
# conda-forge, which scripts/packages.sh makes: tools/ and libraries/.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES TARE_CONDA)
set(conda_tools ${TARE_CONDA}/tools)
set(conda_libraries ${TARE_CONDA}/libraries)
set(conda_target ${CMAKE_HOST_SYSTEM_PROCESSOR}-conda-linux-gnu)

set(CMAKE_C_COMPILER ${conda_tools}/bin/${conda_target}-gcc)
set(CMAKE_MAKE_PROGRAM ${conda_tools}/bin/make CACHE FILEPATH "The build program")
set(ENV{PATH} ${conda_tools}/bin:$ENV{PATH})
set(PKG_CONFIG_EXECUTABLE ${conda_tools}/bin/pkgconf CACHE FILEPATH "pkg-config")
set(ENV{PKG_CONFIG_LIBDIR} ${conda_libraries}/lib/pkgconfig)
unset(ENV{PKG_CONFIG_PATH})

# libiberty comes with the compiler, and CUDA's headers have a prefix of their own.
file(GLOB CMAKE_LIBRARY_PATH ${conda_tools}/lib/gcc/${conda_target}/*)
file(GLOB conda_cuda ${conda_libraries}/targets/*)
set(CMAKE_PREFIX_PATH ${conda_libraries} ${conda_cuda})
set(CMAKE_FIND_ROOT_PATH ${TARE_CONDA})
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
