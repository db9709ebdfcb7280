// Build logs with the user's own files and lines.
#pragma once

#include <string>

namespace clmulti::detail {

/// Some drivers ignore #line in their messages, and count the lines of `text`, which they compiled.
/// A message that quotes such a line gets the file and line that #line gives it.
std::string with_user_lines(const std::string& log, const std::string& text);

/// The first line that speaks of an error.
std::string first_error_in(const std::string& log);

} // namespace clmulti::detail
