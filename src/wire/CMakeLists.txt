tare_module(wire)

# The same code without sanitizers, for libraries that are loaded into the program.
get_target_property(sources tare_wire SOURCES)
add_library(tare_wire_plain STATIC ${sources})
set_target_properties(tare_wire_plain PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(tare_wire_plain PRIVATE -U_FORTIFY_SOURCE)
