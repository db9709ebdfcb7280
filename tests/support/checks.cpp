#include "support/checks.hpp"

#include <clmulti/error.hpp>

#include <algorithm>
#include <vector>

namespace support {

testing::AssertionResult mentions(std::string_view text, Parts parts) {
    for (const std::string_view part : parts) {
        if (text.find(part) == std::string_view::npos) {
            return testing::AssertionFailure() << "'" << part << "' is missing from: " << text;
        }
    }
    return testing::AssertionSuccess();
}

testing::AssertionResult throws_error(const std::function<void()>& call, Parts parts) {
    try {
        call();
    } catch (const clmulti::Error& error) {
        return mentions(error.what(), parts);
    }
    return testing::AssertionFailure() << "nothing was thrown";
}

testing::AssertionResult same(std::span<const std::uint32_t> actual,
                              std::span<const std::uint32_t> expected) {
    if (actual.size() != expected.size()) {
        return testing::AssertionFailure() << actual.size() << " elements, not " << expected.size();
    }
    const auto [got, wanted] = std::mismatch(actual.begin(), actual.end(), expected.begin());
    if (got == actual.end()) {
        return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "element " << got - actual.begin() << " of "
                                       << actual.size() << " is " << *got << ", not " << *wanted;
}

testing::AssertionResult all_are(std::span<const std::uint32_t> actual, std::uint32_t expected) {
    return same(actual,
                std::vector<std::uint32_t>(std::max<std::size_t>(actual.size(), 1), expected));
}

} // namespace support
