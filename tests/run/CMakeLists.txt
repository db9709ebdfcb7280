if(NOT TARGET clmulti-run)
    return()
endif()

# Stands for CUDA's loader, which has no layers.
add_library(run_plain_loader SHARED programs/plain_loader.cpp)
clmulti_compile_options(run_plain_loader)
set_target_properties(run_plain_loader PROPERTIES
    OUTPUT_NAME OpenCL SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY plain_loader)
target_compile_options(run_plain_loader PRIVATE -fno-sanitize=all)
target_link_options(run_plain_loader PRIVATE -fno-sanitize=all)

# The second has that loader's folder built in, in the way that beats LD_LIBRARY_PATH.
foreach(program run_subject run_subject_with_rpath)
    add_executable(${program} programs/subject.cpp)
    clmulti_compile_options(${program})
    target_link_libraries(${program} PRIVATE OpenCL::OpenCL Threads::Threads)
endforeach()
target_link_options(run_subject_with_rpath PRIVATE
    LINKER:--disable-new-dtags LINKER:-rpath,$<TARGET_FILE_DIR:run_plain_loader>)

add_executable(run_unloader programs/unloader.cpp)
clmulti_compile_options(run_unloader)
target_include_directories(run_unloader SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
target_link_libraries(run_unloader PRIVATE ${CMAKE_DL_LIBS})

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(run_tests ${sources})
clmulti_compile_options(run_tests)
target_link_libraries(run_tests PRIVATE clmulti_report GTest::gmock GTest::gtest_main)
add_dependencies(run_tests
    clmulti-run package_consumer run_plain_loader run_subject run_subject_with_rpath run_unloader)
target_compile_definitions(run_tests PRIVATE
    RUN_PROGRAM="$<TARGET_FILE:clmulti-run>"
    RUN_LAYER="$<TARGET_FILE:clmulti_layer>"
    RUN_SUBJECT="$<TARGET_FILE:run_subject>"
    RUN_UNLOADER="$<TARGET_FILE:run_unloader>"
    RUN_PLAIN_LOADER_FOLDER="$<TARGET_FILE_DIR:run_plain_loader>")
add_test(NAME run COMMAND run_tests)
set_tests_properties(run PROPERTIES ENVIRONMENT CLMULTI_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)
