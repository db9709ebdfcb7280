# Objects, so that its OpenCL entry points always take the place of the loader's.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(strict_driver OBJECT ${sources})
clmulti_compile_options(strict_driver)
target_link_libraries(strict_driver PUBLIC test_support ${CMAKE_DL_LIBS})
