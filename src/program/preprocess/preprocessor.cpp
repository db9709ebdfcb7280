#include "program/preprocess/preprocessor.hpp"

#include "program/parse/vocabulary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <utility>

namespace clmulti::detail {
namespace {

constexpr std::size_t deepest_include = 100;
constexpr std::size_t deepest_condition = 256;

std::string quoted_name(const std::filesystem::path& path) {
    std::string quoted = "\"";
    for (const char c : source_name(path)) {
        const auto byte = static_cast<unsigned char>(c);
        quoted += byte < ' ' || c == '"' || c == '\\' || c == '?' ? fmt::format("\\{:03o}", byte)
                                                                  : std::string(1, c);
    }
    return quoted + '"';
}

/// Turns `#pragma once` into a guard named `macro`, since the driver sees one file. The guard is
/// defined where the pragma stood, so a pragma in a branch that is not taken has no effect.
std::string with_guard(const std::string& text, std::string_view macro) {
    const Tokens tokens =
        tokenize(text.find("once") == std::string::npos ? std::string_view() : text);
    std::string guarded;
    std::size_t done = 0;
    for (std::size_t i = 0; i + 2 < tokens.size(); ++i) {
        if (tokens[i] == "#" && tokens[i].starts_line && tokens[i + 1] == "pragma" &&
            tokens[i + 2] == "once" && !tokens[i + 2].starts_line) {
            guarded +=
                fmt::format("{}define {}", text.substr(done, tokens[i + 1].offset - done), macro);
            done = tokens[i + 2].end();
        }
    }
    return done == 0 ? text
                     : fmt::format("#ifndef {}\n#line 1\n{}{}\n#endif\n", macro, guarded,
                                   text.substr(done));
}

/// Whether `words`, which follow `#pragma` or are the text of a `_Pragma`, change what is
/// preprocessed.
bool steers_preprocessing(std::span<const Token> words) {
    return !words.empty() && words[0].among({"once", "push_macro", "pop_macro"});
}

void reject_steering_pragma_operators(std::span<const Token> tokens) {
    for (std::size_t i = 0; i + 2 < tokens.size(); ++i) {
        if (tokens[i] == "_Pragma" &&
            steers_preprocessing(tokenize(tokens[i + 2].text.substr(1)))) {
            throw Unclear("it has an unusual _Pragma");
        }
    }
}

class Preprocessor {
public:
    Preprocessor(const Flags& flags, Guessing guessing) : flags_(flags), guessing_(guessing) {}

    Preprocessed run(const Source& source) {
        predefine();
        read(result_.storage.emplace_back(clean_text(source.text, source.path)), source.path, 0);
        expand_pending();
        reject_steering_pragma_operators(result_.tokens);
        return std::move(result_);
    }

private:
    struct Conditional {
        /// A branch that is certainly true has been met.
        bool settled = false;
        /// A branch that only the device can decide has been met.
        bool forked = false;
        bool live = false;
        bool has_else = false;
        /// Conditionals open inside a dead branch.
        std::size_t skipped = 0;
        /// The words of its conditions, and MacroTable::changes() at the first.
        std::string question{};
        std::size_t moment = 0;
        /// Once forked: where its alternatives start in the tokens, and how many marks it has.
        std::size_t first_token = 0;
        std::size_t marks = 0;
    };

    struct File {
        std::string_view text;
        std::filesystem::path path;
        std::string name;
        std::size_t depth = 0;
        /// The text up to here is in the result or dropped, and line `line` goes on from it.
        std::size_t done = 0;
        std::size_t line = 1;
        std::vector<Conditional> open{};

        bool live() const { return open.empty() || open.back().live; }
    };

    void predefine() {
        Tokens tokens = tokenize(result_.storage.emplace_back(flags_.definitions));
        for (Token& token : tokens) {
            token.offset = Token::nowhere;
        }
        for (auto first = tokens.begin(); first != tokens.end();) {
            const auto last = std::find_if(first + 1, tokens.end(),
                                           [](const Token& token) { return token.starts_line; });
            if (last - first > 1) {
                change_macro({first + 1, last});
            }
            first = last;
        }
    }

    void read(std::string_view text, const std::filesystem::path& path, std::size_t depth) {
        bytes_read_ += text.size() + kib;
        if (depth > deepest_include || bytes_read_ + result_.text.size() > 2 * most_source_bytes) {
            throw Unclear("its headers are too large or include each other without end");
        }
        File file{text, path, quoted_name(path), depth};
        mark_line(file);
        Lexer lexer(text);
        const auto placed = [&](Token token) {
            token.offset += static_cast<std::uint32_t>(result_.text.size() - file.done);
            return token;
        };
        for (Token token = lexer.next(); token.kind != Token::Kind::End;) {
            if (token != "#" || !token.starts_line) {
                if (file.live()) {
                    pending_.push_back(placed(token));
                }
                token = lexer.next();
                continue;
            }
            const std::size_t begin = token.offset;
            Tokens line;
            for (token = lexer.next(); !token.starts_line; token = lexer.next()) {
                line.push_back(placed(token));
            }
            if (!line.empty()) {
                directive(file, line, begin, lexer.last_line_start());
            }
        }
        if (!file.open.empty()) {
            throw Unclear("an #if has no #endif");
        }
        if (lexer.misread()) {
            throw Unclear("it has a trigraph, a digraph or a word split over two lines");
        }
        advance(file, text.size(), true);
        // Ends a last line that a backslash continues.
        result_.text += '\n';
    }

    void advance(File& file, std::size_t to, bool keep) {
        const std::string_view passed = file.text.substr(file.done, to - file.done);
        file.line += static_cast<std::size_t>(std::ranges::count(passed, '\n'));
        file.done = to;
        result_.text += keep ? passed : "";
    }

    void mark_line(const File& file) {
        result_.text += fmt::format("#line {} {}\n", file.line, file.name);
        if (result_.text.size() > 2 * most_source_bytes) {
            throw Unclear("it has too many directives");
        }
    }

    /// The directive takes the text from `begin` to `end`, which is the start of a line.
    void directive(File& file, const Tokens& line, std::size_t begin, std::size_t end) {
        const Token& word = line.front();
        if (word.among({"if", "ifdef", "ifndef", "elif", "elifdef", "elifndef", "else", "endif"})) {
            conditional(file, line, begin, end);
        } else if (!file.live()) {
            return;
        } else if (word.among({"define", "undef"})) {
            expand_pending();
            change_macro(line);
        } else if (word == "include" ||
                   (word == "pragma" && line.size() > 1 && line[1] == "once")) {
            advance(file, begin, true);
            advance(file, end, false);
            if (word == "include") {
                include(file, std::span(line).subspan(1));
            }
            mark_line(file);
        } else if (word == "line" || word.kind == Token::Kind::Number) {
            advance(file, end, true);
            renumber(file, expander_.expand(std::span(line).subspan(word == "line" ? 1 : 0)));
        } else if (!word.among({"pragma", "error", "warning"}) ||
                   (word == "pragma" && steers_preprocessing(std::span(line).subspan(1)))) {
            throw Unclear(fmt::format("it has an unusual #{}", word.text));
        }
    }

    void change_macro(std::span<const Token> line) {
        reject_has_include(line);
        // The batched form has macros of these names.
        if (line.size() > 1 && line[1].text.starts_with("get_") &&
            (depends_on_launch(line[1]) || reveals_groups(line[1]))) {
            result_.unclear = fmt::format("it has #{} {}", line[0].text, line[1].text);
        }
        if (line.front() == "define") {
            macros_.define(line.subspan(1));
        } else if (line.size() > 1) {
            macros_.undefine(line[1].text);
        }
    }

    static void reject_has_include(std::span<const Token> line) {
        for (const Token& token : line) {
            if (token.text.starts_with("__has_include")) {
                throw Unclear("it uses __has_include");
            }
        }
    }

    static void renumber(File& file, std::span<const Token> words) {
        if (!words.empty()) {
            const std::string_view number = words[0].text;
            std::from_chars(number.data(), number.data() + number.size(), file.line);
        }
        if (words.size() > 1 && words[1].kind == Token::Kind::Quoted) {
            file.name = words[1].text;
        }
    }

    void conditional(File& file, const Tokens& line, std::size_t begin, std::size_t end) {
        const bool opens = line[0].text.starts_with("if");
        const bool closes = line[0] == "endif";
        if (!file.live() && (opens || file.open.back().skipped > 0)) {
            file.open.back().skipped += opens ? 1 : 0;
            file.open.back().skipped -= closes ? 1 : 0;
            return;
        }
        if (opens ? conditions_ == deepest_condition : file.open.empty()) {
            throw Unclear("its #if and #endif lines do not pair up");
        }
        advance(file, begin, file.live());
        if (opens) {
            file.open.push_back({.moment = macros_.changes()});
            ++conditions_;
        }
        Conditional& current = file.open.back();
        if (current.forked && current.live) {
            expand_pending();
            macros_.end_branch();
        }
        if (closes) {
            close(current);
            file.open.pop_back();
            --conditions_;
        } else {
            enter_branch(current, line);
        }
        advance(file, end, true);
        if (file.live()) {
            mark_line(file);
        } else {
            result_.text += fmt::format("#error {}\n", misjudged_marker);
        }
    }

    void enter_branch(Conditional& current, const Tokens& line) {
        current.has_else |= line[0] == "else";
        std::optional<bool> truth = !current.settled;
        if (!current.settled && !current.has_else) {
            reject_has_include(line);
            truth = evaluate_condition(line, macros_, expander_, guessing_);
        }
        if (!truth.has_value() && !std::exchange(current.forked, true)) {
            expand_pending();
            macros_.fork();
            current.first_token = result_.tokens.size();
        }
        for (const Token& word : line) {
            current.question.append(word.text).append(" ");
        }
        current.live = truth.value_or(true);
        if (current.forked && current.live) {
            mark(current, current.marks == 0 ? either_open : either_or);
        }
        current.settled |= truth.value_or(false);
    }

    void close(Conditional& current) {
        if (current.settled && !current.has_else) {
            result_.text += fmt::format("#else\n#error {}\n", misjudged_marker);
        }
        if (current.forked) {
            if (!current.settled) {
                macros_.end_branch();
                mark(current, either_or);
            }
            macros_.join();
            end_alternatives(current);
        }
    }

    void mark(Conditional& current, std::string_view text) {
        result_.tokens.push_back(mark_token(text));
        ++current.marks;
    }

    /// Branches that hold only directives leave no marks.
    void end_alternatives(Conditional& current) {
        Tokens& tokens = result_.tokens;
        if (tokens.size() == current.first_token + current.marks) {
            tokens.resize(current.first_token);
            return;
        }
        // The same question has the same answer, unless it is about where it is asked.
        const bool is_local = current.question.find("__LINE__") != std::string::npos ||
                              current.question.find("__COUNTER__") != std::string::npos;
        tokens[current.first_token].choice = expander_.choice_for(
            is_local ? std::to_string(current.first_token) : current.question, current.moment);
        mark(current, either_close);
    }

    void expand_pending() {
        try {
            if (result_.unclear.empty()) {
                const Tokens expanded = expander_.expand(pending_);
                result_.tokens.insert(result_.tokens.end(), expanded.begin(), expanded.end());
            }
        } catch (const Unclear& reason) {
            result_.unclear = reason.what();
        }
        pending_.clear();
    }

    void include(const File& file, std::span<const Token> words) {
        const bool computed = !words.empty() && words.front().is_name();
        std::string name;
        for (const Token& word :
             computed ? expander_.expand(words) : Tokens(words.begin(), words.end())) {
            name.append(word.after_space && !name.empty() ? " " : "");
            name.append(word.uncertain ? either_open : word.text);
        }
        const std::filesystem::path path = find_header(file, name);
        if (!path.empty()) {
            const std::filesystem::path here = name.substr(1, name.size() - 2);
            std::error_code error;
            result_.has_ambiguous_header |= std::filesystem::is_regular_file(here, error) &&
                                            !std::filesystem::equivalent(here, path, error);
            read(load(path), path, file.depth + 1);
        } else if (macros_.forked()) {
            result_.text += fmt::format("#error {}\n", misjudged_marker);
        } else {
            throw Unclear(fmt::format("only the driver can find the header {}", name));
        }
    }

    /// `name` has its quotes or angle brackets.
    std::filesystem::path find_header(const File& file, const std::string& name) const {
        if (name.size() < 3 || (name.front() != '"' && name.front() != '<')) {
            return {};
        }
        std::vector<std::filesystem::path> folders = flags_.folders;
        if (!file.path.empty()) {
            folders.insert(name.front() == '"' ? folders.begin() : folders.end(),
                           file.path.parent_path());
        }
        folders.emplace_back();
        for (const std::filesystem::path& folder : folders) {
            std::error_code error;
            std::filesystem::path path = folder / name.substr(1, name.size() - 2);
            if (std::filesystem::is_regular_file(path, error)) {
                return path;
            }
        }
        return {};
    }

    std::string_view load(const std::filesystem::path& path) {
        std::error_code error;
        const std::filesystem::path real = std::filesystem::canonical(path, error);
        std::string_view& text = headers_[error ? path : real];
        if (text.empty()) {
            text = result_.storage.emplace_back(
                with_guard(clean_text(read_source(path, {}).text, path),
                           fmt::format("clmulti_once_{}", headers_.size())));
        }
        return text;
    }

    const Flags& flags_;
    Guessing guessing_;
    Preprocessed result_;
    MacroTable macros_;
    Expander expander_{macros_, result_.storage};
    /// Read since macros last changed, and not yet expanded.
    Tokens pending_;
    std::map<std::filesystem::path, std::string_view> headers_;
    std::size_t bytes_read_ = 0;
    std::size_t conditions_ = 0;
};

} // namespace

Preprocessed preprocess(const Source& source, const Flags& flags, Guessing guessing) {
    if (flags.hide_source) {
        return leave_to_driver(source, "its flags change the language, add source text, or have "
                                       "single quotes or backslashes in a -D");
    }
    try {
        return Preprocessor(flags, guessing).run(source);
    } catch (const Unclear& reason) {
        return leave_to_driver(source, reason.what());
    }
}

Preprocessed leave_to_driver(const Source& source, std::string reason) {
    Preprocessed result;
    result.text = fmt::format("#line 1 {}\n{}", quoted_name(source.path),
                              clean_text(source.text, source.path));
    result.unclear = std::move(reason);
    result.complete = false;
    return result;
}

} // namespace clmulti::detail
