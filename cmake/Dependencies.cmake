# Libraries that several folders use. A folder looks for those that it alone needs.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3>=3.26)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash>=0.8)
# tare takes DWARF's constants from its header; the tests link it, as an oracle.
pkg_check_modules(ELFUTILS REQUIRED IMPORTED_TARGET libelf libdw)
