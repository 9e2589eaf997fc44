tare_module(unwind)

# The same code without sanitizers, for libraries that are loaded into the program.
get_target_property(sources tare_unwind SOURCES)
add_library(tare_unwind_plain STATIC ${sources})
set_target_properties(tare_unwind_plain PROPERTIES POSITION_INDEPENDENT_CODE ON)
