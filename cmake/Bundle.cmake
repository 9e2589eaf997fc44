# A build from conda-forge carries its libraries, in the build tree and in an installation alike.
#
#   lib/tare/linked    those that tare starts with, found by its RPATH
#   lib/tare/optional  those that it loads when it needs them, by their path
#
# An RPATH, unlike a RUNPATH, goes before the user's LD_LIBRARY_PATH. But it also serves every
# library that tare loads from the system, which is why the second folder is not on it.
# libdebuginfod and libmariadb are left to the system, whose certificates and fixes of TLS they need.
# So is libedit, since conda's ncurses cannot read the system's descriptions of terminals.
target_compile_definitions(tare_base PRIVATE TARE_CARRIES_LIBRARIES)
set_target_properties(tare PROPERTIES INSTALL_RPATH $ORIGIN/../lib/tare/linked)
set(users tare)
if(TARGET tare-sqlite)
    set_target_properties(tare-sqlite PROPERTIES INSTALL_RPATH $ORIGIN/linked)
    list(APPEND users tare-sqlite)
endif()
set(user_files)
foreach(user ${users})
    set_target_properties(${user} PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
    target_link_options(${user} PRIVATE LINKER:--disable-new-dtags)
    list(APPEND user_files $<TARGET_FILE:${user}>)
endforeach()

set(licences ${PROJECT_BINARY_DIR}/licences/libraries)
set(copier ${CMAKE_CURRENT_LIST_DIR}/CopyLibraries.cmake)
add_custom_command(
    OUTPUT ${licences}/README
    COMMAND ${CMAKE_COMMAND} -DPREFIX=${conda_libraries} "-DUSERS=${user_files}"
            "-DOPTIONAL=microhttpd;capstone" -DFOLDER=${CMAKE_LIBRARY_OUTPUT_DIRECTORY}
            -DLICENCES=${licences} -DOBJDUMP=${CMAKE_OBJDUMP} -DSTRIP=${CMAKE_STRIP} -P ${copier}
    DEPENDS ${users} ${copier}
    VERBATIM)
add_custom_target(tare-libraries ALL DEPENDS ${licences}/README)

install(DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/linked
        ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/optional DESTINATION lib/tare)
install(DIRECTORY ${licences} DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences)
