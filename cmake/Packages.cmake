# What an installation holds beside the programs, and the packages that scripts/package makes of it.
install(FILES LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN generate EXCLUDE PATTERN *.md EXCLUDE
        PATTERN CMakeLists.txt EXCLUDE)
include(${CMAKE_CURRENT_LIST_DIR}/Manual.cmake)
install(FILES cmake/libiberty-licence DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences/libiberty
        RENAME LICENSE)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME tare-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "profiler of time, memory, waits and accelerators")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
    GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(TARE_MAINTAINER "The tare authors" CACHE STRING "Of the .deb, as NAME <ADDRESS>")
set(CPACK_DEBIAN_PACKAGE_MAINTAINER ${TARE_MAINTAINER})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"tare records an unmodified, optimised program as an ordinary user, with whole
stacks, inlined functions and source lines, and keeps the result in one SQLite
file. It shows where time and memory go, and predicts what making a part faster
would gain.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

# dpkg-shlibdeps does not see the libraries that are loaded when they are needed.
string(REGEX MATCH "^[0-9]+" capstone_major "${CAPSTONE_VERSION}")
set(recommended "libmicrohttpd12t64 | libmicrohttpd12" "libdebuginfod1t64 | libdebuginfod1" libedit2)
if(capstone_major)
    list(APPEND recommended libcapstone${capstone_major})
endif()
list(JOIN recommended ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libc6-dbg, libmariadb3")

get_target_property(soversion tare_shared SOVERSION)
set(control ${PROJECT_BINARY_DIR}/debian)
file(WRITE ${control}/shlibs "libtare ${soversion} tare (>= ${PROJECT_VERSION})\n")
file(WRITE ${control}/triggers "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${control}/shlibs ${control}/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_TARE_STRIP ${CMAKE_STRIP})
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/StripDebug.cmake
    ${CMAKE_CURRENT_LIST_DIR}/DebianLayout.cmake)

include(CPack)
