# The programs that tools/compare-unmodified times with and without clmulti-run.
add_executable(unmodified_programs jobs.cpp main.cpp)
clmulti_compile_options(unmodified_programs)
target_link_libraries(unmodified_programs PRIVATE
    bench_programs nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
if(CLMULTI_BENCH_CLBLAST AND CLBlast_FOUND)
    target_sources(unmodified_programs PRIVATE clblast_jobs.cpp)
    target_link_libraries(unmodified_programs PRIVATE clblast)
    target_compile_definitions(unmodified_programs PRIVATE CLMULTI_BENCH_CLBLAST)
endif()

find_package(Python3 3.9 QUIET)
if(CLMULTI_BUILD_TESTS AND Python3_FOUND AND TARGET clmulti-run)
    add_test(NAME bench_unmodified COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/compare.py
        --bin $<TARGET_FILE_DIR:unmodified_programs> --quick "^app.small.(planes|search)|load")
    set_tests_properties(bench_unmodified PROPERTIES TIMEOUT 120)
endif()
