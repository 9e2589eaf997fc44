# How a folder of src/ becomes a library.

# Code in tare's own process links this to get the chosen sanitizers. The agent never does: it is
# loaded into programs that have no sanitizer runtime.
add_library(tare_instrumented INTERFACE)
if(TARE_SANITIZE)
    target_compile_options(tare_instrumented INTERFACE -fsanitize=${TARE_SANITIZE}
                           -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_link_options(tare_instrumented INTERFACE -fsanitize=${TARE_SANITIZE})
    # For speed. At each start, the sanitizers' tables would need a quarter million relocations.
    target_compile_options(tare_instrumented INTERFACE -O1 -g1)
    target_link_options(tare_instrumented INTERFACE
                        $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-no-pie>)
endif()
# But the tests of races build it apart, for a program that has one.
if(TARE_SANITIZE AND TARE_IN_PROGRAM_ONLY)
    add_compile_options(-fsanitize=${TARE_SANITIZE})
    add_link_options(-fsanitize=${TARE_SANITIZE})
endif()
if(TARE_FUZZ)
    target_compile_options(tare_instrumented INTERFACE -fsanitize=fuzzer-no-link)
    target_link_options(tare_instrumented INTERFACE -fsanitize=fuzzer-no-link)
endif()

# tare_module(NAME [LIBRARY...]) makes the static library tare_NAME from every .c file below the
# current folder but main.c. Each .sql, .js, .css, .svg, .help, .bash and .zsh file there becomes a
# string constant in "NAME/resources.h": sql/top.sql of the module analysis is `analysis_top_sql`.
function(tare_module name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
    list(FILTER sources EXCLUDE REGEX /main\\.c$)
    file(GLOB_RECURSE resources CONFIGURE_DEPENDS *.sql *.js *.css *.svg *.help *.bash *.zsh)
    if(resources)
        set(stem ${PROJECT_BINARY_DIR}/generated/${name}/resources)
        add_custom_command(
            OUTPUT ${stem}.c ${stem}.h
            COMMAND ${CMAKE_COMMAND} -DMODULE=${name} -DSTEM=${stem} "-DFILES=${resources}"
                    -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
            DEPENDS ${resources} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
            VERBATIM)
        list(APPEND sources ${stem}.c ${stem}.h)
    endif()
    add_library(tare_${name} STATIC ${sources})
    target_link_libraries(tare_${name} PUBLIC tare_instrumented ${ARGN})
endfunction()

# tare_module_for_programs(NAME) makes tare_NAME_plain: the same code without sanitizers, for
# libraries that are loaded into the program.
function(tare_module_for_programs name)
    get_target_property(sources tare_${name} SOURCES)
    add_library(tare_${name}_plain STATIC ${sources})
    set_target_properties(tare_${name}_plain PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_compile_options(tare_${name}_plain PRIVATE -U_FORTIFY_SOURCE)
endfunction()
