# Defines tare::tare, the shared library, and tare::tare_static.
include("${CMAKE_CURRENT_LIST_DIR}/tare-targets.cmake")
