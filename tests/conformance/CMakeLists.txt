file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
    # These fork, load plug-ins and choose drivers in Linux's ways.
    list(FILTER sources EXCLUDE REGEX "/process_test.cpp$")
endif()
# Objects, because tests/posed runs the same tests under the strict driver.
add_library(conformance_objects OBJECT ${sources})
clmulti_compile_options(conformance_objects)
target_link_libraries(conformance_objects PUBLIC test_support nlohmann_json::nlohmann_json)
add_executable(conformance_tests)
clmulti_compile_options(conformance_tests)
target_link_libraries(conformance_tests PRIVATE conformance_objects)
add_test(NAME conformance COMMAND conformance_tests)
set_tests_properties(conformance PROPERTIES ENVIRONMENT "POCL_DEVICES=pthread pthread")
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
    return()
endif()

# The tests look for these beside their own program.
add_executable(conformance_child child/scenarios.cpp)
clmulti_compile_options(conformance_child)
target_link_libraries(conformance_child PRIVATE test_support ${CMAKE_DL_LIBS})
add_library(plug_in MODULE child/plug_in.cpp)
clmulti_compile_options(plug_in)
target_link_libraries(plug_in PRIVATE clmulti::clmulti)
add_library(empty_platform MODULE child/empty_platform.cpp)
clmulti_compile_options(empty_platform)
target_include_directories(empty_platform PRIVATE
    .. ${PROJECT_SOURCE_DIR}/include ${OpenCL_INCLUDE_DIRS})
set_target_properties(empty_platform plug_in PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:conformance_tests>)
add_dependencies(conformance_tests conformance_child empty_platform plug_in)

if(CLMULTI_OCLGRIND_ICD)
    set(vendors ${CMAKE_CURRENT_BINARY_DIR}/oclgrind)
    file(WRITE ${vendors}/oclgrind.icd "${CLMULTI_OCLGRIND_ICD}\n")
    add_test(NAME conformance_oclgrind COMMAND conformance_tests)
    # Oclgrind reports on the standard error stream and leaves the exit status alone.
    set_tests_properties(conformance_oclgrind PROPERTIES
        LABELS oclgrind
        ENVIRONMENT "OCL_ICD_VENDORS=${vendors};CLMULTI_DEVICES=oclgrind;OCLGRIND_DATA_RACES=1"
        FAIL_REGULAR_EXPRESSION "data race at;Invalid (read|write);divergence detected;OCLGRIND FATAL")
endif()
