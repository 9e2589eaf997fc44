# How web/ becomes a string in the binary. Without npm, or its packages, the viewer is left out.

option(TARE_VIEWER "Build the page of tare view (needs npm, and once the network)" ON)

# Builds below build/ share one copy of the packages, where the linters look for them too.
set(web_packages ${PROJECT_BINARY_DIR}/web-packages)
string(FIND "${PROJECT_BINARY_DIR}/" "${PROJECT_SOURCE_DIR}/build/" place)
if(place EQUAL 0)
    set(web_packages ${PROJECT_SOURCE_DIR}/build/web-packages)
endif()

# Sets `problem` to why the packages are not there, or to nothing.
function(tare_fetch_web_packages problem)
    set(${problem} "" PARENT_SCOPE)
    set(web ${PROJECT_SOURCE_DIR}/web)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${web}/package-lock.json)
    file(SHA256 ${web}/package-lock.json wanted)
    set(stamp ${web_packages}/node_modules/${wanted})
    file(LOCK ${web_packages} DIRECTORY GUARD FUNCTION)
    if(EXISTS ${stamp})
        return()
    endif()
    find_program(NPM npm)
    if(NOT NPM)
        set(${problem} "npm is not installed" PARENT_SCOPE)
        return()
    endif()
    message(STATUS "Fetching the viewer's packages")
    foreach(name package.json package-lock.json)
        configure_file(${web}/${name} ${web_packages}/${name} COPYONLY)
    endforeach()
    execute_process(
        COMMAND ${NPM} ci --ignore-scripts --prefer-offline --no-audit --no-fund
                --no-update-notifier --fetch-retries=1 --fetch-retry-mintimeout=1000
                --fetch-timeout=30000
        WORKING_DIRECTORY ${web_packages}
        TIMEOUT 180 RESULT_VARIABLE status OUTPUT_QUIET ERROR_VARIABLE errors)
    if(status EQUAL 0)
        file(TOUCH ${stamp})
    else()
        set(${problem} "npm could not fetch its packages:\n${errors}" PARENT_SCOPE)
    endif()
endfunction()

# Gives TARGET "server/web/resources.h" and the macro TARE_HAS_WEB.
function(tare_embed_web_page target)
    if(NOT TARE_VIEWER)
        return()
    endif()
    find_program(NODE NAMES node nodejs)
    set(problem "it needs Node.js 18 or newer")
    if(NODE)
        execute_process(COMMAND ${NODE} -p process.versions.node OUTPUT_VARIABLE node_version
                        OUTPUT_STRIP_TRAILING_WHITESPACE)
    endif()
    if("${node_version}" VERSION_GREATER_EQUAL 18)
        tare_fetch_web_packages(problem)
    endif()
    if(problem)
        message(WARNING "tare view is left out of this build: ${problem}")
        return()
    endif()
    set(web ${PROJECT_SOURCE_DIR}/web)
    set(out ${PROJECT_BINARY_DIR}/generated/server/web)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${web}/src/*)
    add_custom_command(
        OUTPUT ${out}/resources.c ${out}/resources.h
        COMMAND ${NODE} ${web}/build.mjs ${web_packages} ${out}
        COMMAND ${CMAKE_COMMAND} -DMODULE=server/web -DSTEM=${out}/resources
                "-DFILES=${out}/page.html;${out}/policy.txt"
                -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
        DEPENDS ${sources} ${web}/build.mjs ${web}/package-lock.json
        VERBATIM)
    target_sources(${target} PRIVATE ${out}/resources.c ${out}/resources.h)
    target_compile_definitions(${target} PRIVATE TARE_HAS_WEB)
    foreach(package preact uplot)
        install(FILES ${web_packages}/node_modules/${package}/LICENSE
                DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences/${package})
    endforeach()
endfunction()
