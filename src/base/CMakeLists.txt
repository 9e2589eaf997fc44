pkg_check_modules(DECODERS REQUIRED IMPORTED_TARGET zlib libzstd liblzma)
tare_module(base PkgConfig::DECODERS PkgConfig::XXHASH Threads::Threads m ${CMAKE_DL_LIBS})
