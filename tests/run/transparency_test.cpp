// The program, and whoever starts clmulti-run, should not be able to tell that it is there.
#include "shell.hpp"

#include <csignal>
#include <thread>

namespace {

class Transparency : public Shell {
protected:
    /// Gives clmulti-run's process id once the program counts signals.
    pid_t start_counter() const {
        const pid_t process = start(R"(exec "$run" -q "$subject" signals)");
        for (int turn = 0; turn < 6000 && !is_ready(process); ++turn) {
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
        }
        return process;
    }

private:
    /// clmulti-run's second child, which watches for signals to the group, starts just after the
    /// program does.
    bool is_ready(pid_t process) const {
        const std::string id = std::to_string(process);
        std::ifstream children("/proc/" + id + "/task/" + id + "/children");
        pid_t child = 0;
        return text_of("out") == "ready\n" && (!children || children >> child >> child);
    }
};

TEST_F(Transparency, ArgumentsAfterTheProgramAreItsOwn) {
    const std::string arguments = R"( '<%s>' --quiet --help '' 'a b' -- '[1,2]' ++ --report=x -q)";
    const std::string expected = sh("env printf" + arguments).out;
    EXPECT_EQ(sh(R"("$run" printf)" + arguments).out, expected);
    EXPECT_EQ(sh(R"("$run" -q -- printf)" + arguments).out, expected);
}

TEST_F(Transparency, StreamsAndOtherDescriptorsPassThrough) {
    const Outcome outcome =
        sh(R"(echo in | "$run" -q sh -c 'cat; echo error >&2; echo third >&3' 3>third)");
    EXPECT_EQ(outcome.out, "in\n");
    EXPECT_EQ(outcome.err, "error\n");
    EXPECT_EQ(text_of("third"), "third\n");
}

TEST_F(Transparency, TheProgramGetsNoMoreDescriptorsAndNoFewer) {
    EXPECT_EQ(sh(R"("$run" -q --report r --trace t ls /proc/self/fd <&- 2>&-)").out,
              sh("ls /proc/self/fd <&- 2>&-").out);
}

TEST_F(Transparency, IgnoredAndBlockedSignalsAreInherited) {
    const std::string before = "env --ignore-signal=HUP,CHLD --block-signal=USR1 ";
    const std::string show = "grep -E 'Sig(Ign|Blk)' /proc/self/status";
    const Outcome outcome = sh(before + R"("$run" -q )" + show);
    EXPECT_EQ(outcome.out, sh(before + show).out);
    EXPECT_EQ(outcome.exit_status(), 0);
}

TEST_F(Transparency, TheExitStatusIsTheProgramsEvenIfNobodyReadsTheSummary) {
    EXPECT_EQ(sh(R"("$run" sh -c 'exit 42')").exit_status(), 42);
    EXPECT_EQ(sh(R"(exec 2> >(true); wait $!; "$run" sh -c 'exit 3')").exit_status(), 3);
}

TEST_F(Transparency, DeathBySignalIsRepeated) {
    for (const int signal : {SIGTERM, SIGKILL, SIGSEGV, SIGPIPE}) {
        const Outcome outcome =
            sh(R"(ulimit -c 0; exec env --default-signal "$run" sh -c 'kill -)" +
               std::to_string(signal) + " $$'");
        EXPECT_TRUE(WIFSIGNALED(outcome.status));
        EXPECT_EQ(WTERMSIG(outcome.status), signal);
    }
}

TEST_F(Transparency, SignalsForTheProcessOrItsGroupArriveOnceEach) {
    const pid_t process = start_counter();
    kill(process, SIGRTMIN);
    kill(-process, SIGRTMIN);
    kill(-process, SIGRTMIN);
    kill(process, SIGRTMIN + 1);
    EXPECT_EQ(finish(process).exit_status(), 3);
}

TEST_F(Transparency, ItStopsAndContinuesWithTheProgram) {
    const pid_t process = start_counter();
    kill(process, SIGTSTP);
    int status = 0;
    waitpid(process, &status, WUNTRACED);
    EXPECT_TRUE(WIFSTOPPED(status));
    kill(process, SIGCONT);
    kill(process, SIGRTMIN + 1);
    EXPECT_EQ(finish(process).exit_status(), 0);
}

TEST_F(Transparency, KillingItKillsTheProgram) {
    // `cat` ends only once nothing holds the pipe.
    const Outcome outcome = sh(R"("$run" sh -c 'kill -KILL $PPID; exec sleep 1000' |
                                  timeout 60 cat)");
    EXPECT_EQ(outcome.exit_status(), 0);
}

TEST_F(Transparency, AReaderSeesTheProgramCloseAnInheritedDescriptor) {
    // The program ends only once the reader has.
    const Outcome outcome = sh(R"(mkfifo ready over; { timeout 60 cat ready; echo $? >over; } &
                                  exec "$run" -q sh -c 'exec 3>&-; cat over' 3>ready)");
    EXPECT_EQ(outcome.out, "0\n");
}

TEST_F(Transparency, ItLeavesNoFileBehind) {
    EXPECT_EQ(sh(R"("$run" -q true; ls)").out, "err\nout\n");
}

TEST_F(Shell, ItsOwnFailuresHaveStatusesOfTheirOwn) {
    for (const auto& [script, status, message] :
         {std::tuple(R"("$run")", 125, "A program to run is required"),
          {R"("$run" --qiet true)", 125, "no option --qiet"},
          {R"("$run" --report no/folder echo ran)", 125, "cannot write no/folder"},
          {R"(cp "$run" .; ./clmulti-run true)", 125, "the layer is missing"},
          {R"(touch data; "$run" ./data)", 126, "cannot run './data'"},
          {R"("$run" --compare no-such-program)", 127, "cannot run 'no-such-program'"}}) {
        const Outcome outcome = sh(script);
        EXPECT_EQ(outcome.exit_status(), status) << script;
        EXPECT_THAT(outcome.err, HasSubstr(message));
        EXPECT_THAT(outcome.err, Not(HasSubstr("saw no OpenCL call")));
        EXPECT_EQ(outcome.out, "");
    }
}

TEST_F(Shell, CompareRunsTwiceWithTheSameInputAndShowsTheOutputOnce) {
    const std::string compare =
        R"("$run" --compare --report report sh -c 'read a; echo $a; echo $a${OPENCL_LAYERS:+!} >&2')";
    for (const std::string& script :
         {"echo word >in; <in " + compare, "echo word | " + compare, "yes word | " + compare,
          "rm -f open; mkfifo open; exec 0<>open; echo word >open; " + compare}) {
        const Outcome outcome = sh("unset OPENCL_LAYERS; " + script);
        EXPECT_EQ(outcome.out, "word\n") << script;
        EXPECT_THAT(outcome.err, testing::StartsWith("word\nword!\n"));
        EXPECT_THAT(outcome.err, testing::ContainsRegex("took .*s with clmulti and .*s without"));
        EXPECT_GT(json_of("report").at("comparison").at("seconds_without"), 0);
    }
}

} // namespace
