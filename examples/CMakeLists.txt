# Built as users build their own programs: optimised, with debug information, without tare's help.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_compile_options(-O2 -g)

foreach(name word_count prices requests search pipeline)
    add_executable(${name} ${name}.c)
    target_link_libraries(${name} PRIVATE Threads::Threads)
endforeach()
target_link_libraries(pipeline PRIVATE tare_static)

find_package(OpenCL 3.0 QUIET)
if(OpenCL_FOUND)
    add_executable(batches batches.c)
    target_link_libraries(batches PRIVATE OpenCL::OpenCL)
endif()
