# unit/test_NAME.c is a cmocka test and fuzz/fuzz_NAME.c a libFuzzer target; both may use any module.
# The tests in e2e/ run the binary, under pytest.
set(modules tare_cli tare_stage_summary) # the first links all the others
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
include_directories(.)

pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${unit_tests})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE ${modules} PkgConfig::CMOCKA PkgConfig::ELFUTILS m)
    add_test(NAME ${name} COMMAND ${name})
endforeach()

# tools/NAME.c is a small driver through which the e2e tests reach one module.
file(GLOB tools CONFIGURE_DEPENDS tools/*.c)
foreach(source ${tools})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE ${modules})
endforeach()

if(TARE_FUZZ)
    file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/fuzz_*.c)
    foreach(source ${fuzzers})
        get_filename_component(name ${source} NAME_WE)
        add_executable(${name} ${source})
        target_link_libraries(${name} PRIVATE ${modules})
        target_link_options(${name} PRIVATE -fsanitize=fuzzer)
        # Seeded and counted, so that it gives the same result each time.
        set(runs 500)
        if(name MATCHES "reports|whole_files") # each input makes a profile and runs every view
            set(runs 60)
        endif()
        add_test(NAME ${name} COMMAND ${name} -seed=1 -runs=${runs} -close_fd_mask=3)

        string(REPLACE fuzz_ fuzz/found/ folder ${name})
        file(GLOB findings CONFIGURE_DEPENDS ${folder}/*)
        if(findings)
            add_test(NAME ${name}_findings COMMAND ${name} -timeout=300 -close_fd_mask=3 ${findings})
        endif()
    endforeach()
endif()
