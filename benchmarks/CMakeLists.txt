add_executable(replay replay.c)
target_link_libraries(replay PRIVATE tare_record)
set_target_properties(replay PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
