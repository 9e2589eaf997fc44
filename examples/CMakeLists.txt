# Built as users build their own programs: optimised, with debug information, without tare's help.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(word_count word_count.c)
target_compile_options(word_count PRIVATE -O2 -g)

add_executable(pipeline pipeline.c)
target_compile_options(pipeline PRIVATE -O2 -g)
target_link_libraries(pipeline PRIVATE tare_static)
