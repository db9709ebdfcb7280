# clmulti_embed_kernels(<target> [NAMESPACE <name>] FILES <file>...)
#
# For each file, say blur.cl, the target can include "blur.cl.hpp", which defines the file's text as
# the std::string_view <name>::blur. The namespace defaults to `kernels`.
function(clmulti_embed_kernels target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" NAMESPACE FILES)
    if(NOT arg_NAMESPACE)
        set(arg_NAMESPACE kernels)
    endif()
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_kernels")
    set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/EmbedOneKernel.cmake")
    foreach(file IN LISTS arg_FILES)
        cmake_path(ABSOLUTE_PATH file NORMALIZE)
        cmake_path(GET file FILENAME name)
        add_custom_command(OUTPUT "${folder}/${name}.hpp"
            COMMAND ${CMAKE_COMMAND} "-DINPUT=${file}" "-DOUTPUT=${folder}/${name}.hpp"
                    "-DNAMESPACE=${arg_NAMESPACE}" -P "${script}"
            DEPENDS "${file}" "${script}"
            COMMENT "Embedding ${name}"
            VERBATIM)
        target_sources(${target} PRIVATE "${folder}/${name}.hpp")
    endforeach()
    target_include_directories(${target} SYSTEM PRIVATE "${folder}")
endfunction()
