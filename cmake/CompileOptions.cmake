# The language level and warnings of the project's own targets.
function(clmulti_compile_options target)
    target_compile_features(${target} PRIVATE cxx_std_20)
    set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
    if(NOT MSVC)
        set(warnings -Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${CLMULTI_WERROR}>:-Werror>)
        target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${warnings}>")
    endif()
endfunction()
