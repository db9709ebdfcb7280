#include "layer/sequence/world.hpp"

#include "buffer_kernels.cl.hpp"
#include "image_kernels.cl.hpp"

#include <string>

namespace layer_test {

Context::Context(const Api& api, std::vector<cl_device_id> its_devices)
    : devices(std::move(its_devices)),
      handle(created(api.clCreateContext, nullptr, static_cast<cl_uint>(devices.size()),
                     devices.data(), nullptr, nullptr)),
      cl_(api) {
    cl_device_svm_capabilities svm = 0; // A driver of OpenCL 1.2 refuses the question.
    cl_.clGetDeviceInfo(devices[0], CL_DEVICE_SVM_CAPABILITIES, sizeof svm, &svm, nullptr);
    has_svm = svm != 0 && devices.size() == 1;
    has_images = info<cl_bool>(cl_.clGetDeviceInfo, devices[0], CL_DEVICE_IMAGE_SUPPORT) != 0;
    has_out_of_order_queues =
        (info<cl_bitfield>(cl_.clGetDeviceInfo, devices[0], CL_DEVICE_QUEUE_PROPERTIES) &
         CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
}

Context::~Context() {
    // The context goes first, since its programs must keep it alive.
    cl_.clReleaseContext(handle);
    for (const auto& [origin, built] : programs_) {
        cl_.clReleaseProgram(built);
    }
}

cl_program Context::program(Origin origin) {
    const std::scoped_lock lock(mutex_);
    if (!programs_.contains(origin)) {
        cl_program built = build(origin);
        programs_[origin] = built;
    }
    return programs_[origin];
}

cl_program Context::build(Origin origin) {
    if (origin == Origin::Linked) {
        return linked();
    }
    const auto text = origin == Origin::Images ? kernels::image_kernels : kernels::buffer_kernels;
    const bool is_binary = origin == Origin::Binary || origin == Origin::BinaryWithOtherFlags;
    cl_program built = is_binary ? from_binaries() : from_source(text.data(), text.size());
    // A binary keeps the factor that it was compiled with, whatever these flags say.
    const char* flags =
        origin == Origin::Source || origin == Origin::Binary ? "-DFACTOR=3" : "-DFACTOR=5";
    must(cl_.clBuildProgram(built, 0, nullptr, flags, nullptr, nullptr));
    return built;
}

cl_program Context::from_source(const char* text, std::size_t size) const {
    return created(cl_.clCreateProgramWithSource, handle, 1U, &text, &size);
}

cl_program Context::from_binaries() {
    cl_program original = program(Origin::Source);
    const std::size_t count = devices.size();
    std::vector<std::size_t> sizes(count);
    must(cl_.clGetProgramInfo(original, CL_PROGRAM_BINARY_SIZES, count * sizeof(std::size_t),
                              sizes.data(), nullptr));
    std::vector<std::vector<unsigned char>> binaries(count);
    std::vector<const unsigned char*> starts(count);
    for (std::size_t i = 0; i < count; ++i) {
        binaries[i].resize(sizes[i]);
        starts[i] = binaries[i].data();
    }
    must(cl_.clGetProgramInfo(original, CL_PROGRAM_BINARIES, count * sizeof(void*), starts.data(),
                              nullptr));
    return created(cl_.clCreateProgramWithBinary, handle, static_cast<cl_uint>(count),
                   devices.data(), sizes.data(), starts.data(), nullptr);
}

cl_program Context::linked() const {
    const std::string header_text = "uint factor(void);\n#define FACTOR factor()\n";
    const std::string helper_text = "uint factor(void) { return 7; }\n";
    const std::string main_text = "#include \"factor.h\"\n" + std::string(kernels::buffer_kernels);
    const char* header_name = "factor.h";
    cl_program header = from_source(header_text.data(), header_text.size());
    const std::array parts{from_source(main_text.data(), main_text.size()),
                           from_source(helper_text.data(), helper_text.size())};
    for (cl_program part : parts) {
        must(
            cl_.clCompileProgram(part, 0, nullptr, "", 1, &header, &header_name, nullptr, nullptr));
    }
    cl_program whole =
        created(cl_.clLinkProgram, handle, 0U, nullptr, "", 2U, parts.data(), nullptr, nullptr);
    for (cl_program part : {header, parts[0], parts[1]}) {
        must(cl_.clReleaseProgram(part));
    }
    return whole;
}

} // namespace layer_test
