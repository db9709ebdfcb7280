file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(random_tests ${sources})
clmulti_compile_options(random_tests)
target_link_libraries(random_tests PRIVATE strict_driver)

add_test(NAME random COMMAND random_tests --gtest_filter=In/*-*two_vendors*)
set_tests_properties(random PROPERTIES ENVIRONMENT "POCL_DEVICES=pthread pthread")

if(CLMULTI_OCLGRIND_ICD AND EXISTS /etc/OpenCL/vendors/pocl.icd)
    set(vendors ${CMAKE_CURRENT_BINARY_DIR}/pocl_and_oclgrind)
    file(COPY /etc/OpenCL/vendors/pocl.icd DESTINATION ${vendors})
    file(WRITE ${vendors}/oclgrind.icd "${CLMULTI_OCLGRIND_ICD}\n")
    add_test(NAME random_two_vendors COMMAND random_tests --gtest_filter=*two_vendors*)
    set_tests_properties(random_two_vendors PROPERTIES
        LABELS oclgrind
        ENVIRONMENT "OCL_ICD_VENDORS=${vendors};CLMULTI_DEVICES=cpu")
endif()
