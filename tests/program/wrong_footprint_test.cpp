// The checking mode catches a footprint that is too small, should the analysis ever make one.
#include "api/handles.hpp"

#include <gtest/gtest.h>

namespace {

TEST(WrongFootprint, IsReportedByTheCheckingMode) {
    using clmulti::detail::Handles;
    const clmulti::Runtime rt(clmulti::Options{.check = true});
    const clmulti::Program program =
        rt.build("kernel void near(global int* y) { y[get_global_id(0)] = 1; }\n"
                 "kernel void far(global int* y) { y[get_global_id(0) + 4] = 1; }");
    const clmulti::Kernel far = program.kernel("far");
    auto& own = const_cast<clmulti::detail::Footprint&>(Handles::kernel(far).signature().footprint);
    own = Handles::kernel(program.kernel("near")).signature().footprint;
    const auto y = rt.buffer<int>(16);
    try {
        rt.launch(far, 8, y);
        ADD_FAILURE() << "nothing was thrown";
    } catch (const clmulti::Error& error) {
        EXPECT_NE(std::string(error.what())
                      .find("element 8 of parameter 'y', which clmulti did not foresee"),
                  std::string::npos)
            << error.what();
    }
}

} // namespace
