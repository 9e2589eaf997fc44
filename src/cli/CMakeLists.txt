tare_module(cli tare_server tare_bench tare_causal tare_record tare_import tare_export tare_analysis m ${CMAKE_DL_LIBS})

add_executable(tare main.c)
target_link_libraries(tare PRIVATE tare_cli)
add_dependencies(tare tare-agent tare-causal)
install(TARGETS tare)

# libedit is loaded when the SQL shell starts, so only its header is used here.
pkg_check_modules(LIBEDIT libedit)
if(LIBEDIT_FOUND)
    target_include_directories(tare_cli SYSTEM PRIVATE ${LIBEDIT_INCLUDE_DIRS})
    target_compile_definitions(tare_cli PRIVATE TARE_HAS_LIBEDIT)
endif()

# Man pages, completions and the text of docs/cli.md are made from the table of commands.
if(NOT CMAKE_CROSSCOMPILING)
    set(folder ${PROJECT_BINARY_DIR}/reference)
    add_executable(write_reference reference/main.c)
    target_link_libraries(write_reference PRIVATE tare_cli)
    set_target_properties(write_reference PROPERTIES RUNTIME_OUTPUT_DIRECTORY .)
    add_custom_command(
        OUTPUT ${folder}/cli.md
        COMMAND ${CMAKE_COMMAND} -E rm -rf ${folder}
        COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}/man1
        COMMAND write_reference ${folder}
        DEPENDS write_reference)
    add_custom_target(reference DEPENDS ${folder}/cli.md)
    add_dependencies(tare reference) # so that whatever can be installed has them

    install(DIRECTORY ${folder}/man1 TYPE MAN)
    install(FILES ${folder}/tare.bash RENAME tare
            DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
    install(FILES ${folder}/tare.zsh RENAME _tare
            DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
endif()
