# Loaded into programs, so it is never sanitized, binds at load time (a lazy binding would run the
# loader in a signal handler) and imports only what every glibc has.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(tare-agent MODULE ${sources})
target_link_libraries(tare-agent PRIVATE tare_wire_plain tare_unwind_plain)
target_compile_options(tare-agent PRIVATE -ftls-model=initial-exec -U_FORTIFY_SOURCE
                       -fasynchronous-unwind-tables)
target_link_options(tare-agent PRIVATE -nostartfiles LINKER:-z,now LINKER:-z,nodelete
                    LINKER:-z,defs LINKER:--exclude-libs,ALL)
set_source_files_properties(strings.c PROPERTIES COMPILE_OPTIONS -ffreestanding)
install(TARGETS tare-agent LIBRARY DESTINATION lib/tare)
