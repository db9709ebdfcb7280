// Names in nested scopes.
#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

namespace clmulti::detail {

template <class Meaning> class Scopes {
public:
    struct Entry {
        Meaning meaning;
        /// 0 for program scope.
        std::size_t depth = 0;
    };

    std::size_t depth() const { return starts_.size(); }
    void open() { starts_.push_back(declared_.size()); }
    /// Closes scopes until `depth` are open.
    void close_to(std::size_t depth) {
        for (; starts_.size() > depth; starts_.pop_back()) {
            for (; declared_.size() > starts_.back(); declared_.pop_back()) {
                entries_[declared_.back()].pop_back();
            }
        }
    }

    /// The innermost declaration, or null. Valid until the next declare().
    Entry* find(std::string_view name) {
        const auto found = entries_.find(name);
        return found == entries_.end() || found->second.empty() ? nullptr : &found->second.back();
    }

    Meaning* find_in_innermost(std::string_view name) {
        Entry* entry = find(name);
        return entry != nullptr && entry->depth == depth() ? &entry->meaning : nullptr;
    }

    void declare(std::string_view name, Meaning meaning) {
        entries_[name].push_back({std::move(meaning), depth()});
        declared_.push_back(name);
    }

private:
    std::unordered_map<std::string_view, std::vector<Entry>> entries_;
    std::vector<std::string_view> declared_;
    std::vector<std::size_t> starts_;
};

} // namespace clmulti::detail
