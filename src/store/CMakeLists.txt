tare_module(store tare_base PkgConfig::SQLITE)

# An empty profile is made now, and every new one starts as a copy of it.
if(NOT CMAKE_CROSSCOMPILING AND SQLITE_VERSION VERSION_GREATER_EQUAL 3.36)
    set(generated ${PROJECT_BINARY_DIR}/generated/store)
    add_executable(write_blank_image blank/main.c format.c sql.c ${generated}/resources.c
                   ${generated}/resources.h)
    target_link_libraries(write_blank_image PRIVATE tare_base PkgConfig::SQLITE)
    set_target_properties(write_blank_image PROPERTIES RUNTIME_OUTPUT_DIRECTORY .)
    add_custom_command(OUTPUT ${generated}/blank_image.inc
                       COMMAND write_blank_image ${generated}/blank_image.inc
                       DEPENDS write_blank_image)
    target_sources(tare_store PRIVATE ${generated}/blank_image.inc)
    set_source_files_properties(blank/blank.c PROPERTIES COMPILE_DEFINITIONS TARE_HAS_BLANK_IMAGE)
endif()
