# Fused kernels and their tables, driven directly, so that no scheduler decides what is tested.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(fusion_tests ${sources})
clmulti_compile_options(fusion_tests)
target_compile_definitions(fusion_tests PRIVATE APPS_FOLDER="${PROJECT_SOURCE_DIR}/cl/bench/apps")
target_include_directories(fusion_tests PRIVATE ..)
target_link_libraries(fusion_tests PRIVATE clmulti_objects GTest::gtest_main)
add_test(NAME fusion COMMAND fusion_tests)
set_tests_properties(fusion PROPERTIES TIMEOUT 600)

if(CLMULTI_OCLGRIND_ICD)
    set(vendors ${CMAKE_CURRENT_BINARY_DIR}/oclgrind)
    file(WRITE ${vendors}/oclgrind.icd "${CLMULTI_OCLGRIND_ICD}\n")
    # Oclgrind reports on the standard error stream and leaves the exit status alone.
    function(add_oclgrind_test name filter verdict pattern)
        add_test(NAME ${name} COMMAND fusion_tests --gtest_filter=${filter})
        set_tests_properties(${name} PROPERTIES
            LABELS oclgrind
            ENVIRONMENT "OCL_ICD_VENDORS=${vendors};CLMULTI_DEVICES=oclgrind;OCLGRIND_DATA_RACES=1"
            ${verdict}_REGULAR_EXPRESSION "${pattern}")
    endfunction()
    add_oclgrind_test(fusion_oclgrind */Checked.* FAIL
        "data race at|Invalid (read|write)|divergence detected|OCLGRIND FATAL|SKIPPED")
    add_oclgrind_test(fusion_oclgrind_finds_races */Faulty.*Races/* PASS "data race at")
    add_oclgrind_test(fusion_oclgrind_finds_bounds */Faulty.*ItsSlab/* PASS "Invalid write")
endif()
