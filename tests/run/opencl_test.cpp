// clmulti-run with programs that use OpenCL, and with loaders that are in the way.
#include "shell.hpp"

#include <set>

namespace {

class Running : public Shell {
protected:
    /// `before` and `program` are pieces of a command line.
    void expect_launches_seen(const std::string& before, const std::string& program) const {
        const Outcome outcome = sh(before + R"( "$run" --report report )" + program + " launch");
        EXPECT_EQ(outcome.out, "20\n") << outcome.err;
        EXPECT_EQ(json_of("report").at("launches"), 20) << outcome.err;
    }
};

constexpr const char* plain_loader_first =
    R"(LD_LIBRARY_PATH=$plain_loader${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} )";

TEST_F(Running, TheSummaryAndTheReportCountTheLaunches) {
    const Outcome outcome = sh(R"("$run" --report report "$subject" launch)");
    EXPECT_EQ(outcome.out, "20\n");
    EXPECT_THAT(outcome.err, HasSubstr("clmulti: 20 launches went to the driver as"));
    EXPECT_THAT(outcome.err, HasSubstr("'count_up'"));
    const nlohmann::json report = json_of("report");
    EXPECT_EQ(report.at("version"), 1);
    EXPECT_EQ(report.at("launches"), 20);
    EXPECT_THAT(report.at("driver_launches").get<int>(),
                testing::AllOf(testing::Ge(1), testing::Le(20)));
}

TEST_F(Running, AProgramMayUnloadTheLoaderAndLoadItAgain) {
    const Outcome outcome = sh(R"("$run" --quiet "$unloader")");
    EXPECT_EQ(outcome.out, "0\n0\n") << outcome.err;
    EXPECT_EQ(outcome.exit_status(), 0);
}

TEST_F(Running, AProgramMayEndWhileTheLayerCompilesForAnotherThread) {
    for (int run = 0; run < 4; ++run) {
        const Outcome outcome =
            sh(R"(CLMULTI_CACHE_DIR=$(mktemp -d -p .) "$run" --quiet "$subject" thread)");
        EXPECT_EQ(outcome.out, "20\n") << outcome.err;
        EXPECT_EQ(outcome.exit_status(), 0);
    }
}

TEST_F(Running, AllProcessesShareOneReport) {
    const Outcome outcome = sh(R"("$run" --quiet --report report \
                                  sh -c '"$subject" launch; "$subject" launch; "$subject" abandon')");
    EXPECT_THAT(outcome.err, Not(HasSubstr("clmulti")));
    const nlohmann::json report = json_of("report");
    EXPECT_EQ(report.at("launches"), 40);
    EXPECT_EQ(report.at("processes"), 3);
    EXPECT_EQ(report.at("unreported_processes"), 1);
}

TEST_F(Running, AllRuntimesShareOneTraceAlsoThoseOfProgramsThatLinkTheLibrary) {
    const Outcome outcome = sh(R"(export consumer=$(dirname "$subject")/package_consumer
                                  "$run" --trace trace sh -c '"$consumer" && "$consumer"')");
    EXPECT_EQ(outcome.exit_status(), 0) << outcome.err;
    const nlohmann::json trace = json_of("trace");
    std::set<int> devices_with_kernels;
    for (const nlohmann::json& event : trace.at("traceEvents")) {
        if (event.value("cat", "") == "kernel") {
            devices_with_kernels.insert(event.at("pid").get<int>());
        }
    }
    EXPECT_GE(devices_with_kernels.size(), 2);
}

TEST_F(Running, ALoaderWithoutLayersIsReplaced) {
    ASSERT_NE(sh(plain_loader_first + std::string(R"("$subject" launch)")).exit_status(), 0);
    expect_launches_seen(plain_loader_first, R"("$subject")");
    expect_launches_seen(plain_loader_first, R"(env "$subject")");
}

TEST_F(Running, ItIsReplacedEvenWhereTheProgramHasItsPathBuiltIn) {
    ASSERT_NE(sh(R"("$subject"_with_rpath launch)").exit_status(), 0);
    expect_launches_seen("ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0",
                         R"("$subject"_with_rpath)");
}

TEST_F(Running, TheSubstituteFindsDriversThatOnlyAVariableNames) {
    const Outcome outcome =
        sh(R"(drivers=$(cat "${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}"/*.icd | paste -sd:)
              mkdir none
              OCL_ICD_VENDORS=$PWD/none OCL_ICD_FILENAMES=$drivers )" +
           std::string(plain_loader_first) + R"("$run" "$subject" platforms | sort)");
    EXPECT_EQ(outcome.out, sh(R"("$subject" platforms | sort)").out);
}

TEST_F(Running, ADriverThatHasTwoNamesIsListedOnce) {
    const Outcome outcome = sh(
        R"(driver=$(cat "${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}"/*.icd | head -1)
           [[ $driver == /* ]] || driver=$(c++ -print-file-name="$driver")
           ln -s "$driver" libalias.so
           export OCL_ICD_FILENAMES=libalias.so LD_LIBRARY_PATH=$PWD${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
           )" +
        std::string(plain_loader_first) + R"("$run" "$subject" platforms | sort)");
    EXPECT_EQ(outcome.out, sh(R"("$subject" platforms | sort)").out);
}

TEST_F(Running, OtherLayersStayAndItsOwnIsNamedOnce) {
    const Outcome outcome = sh(R"(echo "$layer":theirs.so >expected
                                  OPENCL_LAYERS=theirs.so "$run" "$run" printenv OPENCL_LAYERS)");
    EXPECT_EQ(outcome.out, text_of("expected"));
}

TEST_F(Running, ItSaysWhyItSawNoCall) {
    for (const auto& [script, reason] :
         {std::pair(R"("$run" --report report true)", "not linked with OpenCL"),
          {R"("$run" --report report "$subject")", "made no call"},
          {R"(mkdir none; OCL_ICD_VENDORS=none "$run" --report report "$subject")",
           "No OpenCL driver is registered"},
          {R"(cp "$run" .; echo >libclmulti-layer.so
              ./clmulti-run --report report "$subject" platforms)",
           "The layer cannot be loaded"}}) {
        const Outcome outcome = sh(script);
        EXPECT_THAT(outcome.err, HasSubstr("clmulti: saw no OpenCL call."));
        EXPECT_THAT(outcome.err, HasSubstr(reason));
        EXPECT_EQ(json_of("report").at("launches"), 0);
    }
}

} // namespace
