pkg_check_modules(COMPRESSORS REQUIRED IMPORTED_TARGET zlib libzstd liblzma)
find_library(IBERTY_LIBRARY iberty REQUIRED)
tare_module(symbols tare_base PkgConfig::COMPRESSORS ${IBERTY_LIBRARY} ${CMAKE_DL_LIBS})
target_include_directories(tare_symbols PRIVATE ${ELFUTILS_INCLUDE_DIRS}) # for <dwarf.h>
