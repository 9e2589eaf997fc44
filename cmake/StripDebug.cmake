# CPack runs this on the installed files. Symbol tables stay: tare's libraries appear in profiles.
file(GLOB_RECURSE binaries ${CPACK_TEMPORARY_DIRECTORY}/*)
list(FILTER binaries INCLUDE REGEX "/(bin/tare|tare/tare-[a-z]+|libtare[^/]*)$")
foreach(binary ${binaries})
    if(NOT IS_SYMLINK ${binary})
        execute_process(COMMAND ${CPACK_TARE_STRIP} --strip-debug ${binary}
                        COMMAND_ERROR_IS_FATAL ANY)
    endif()
endforeach()
