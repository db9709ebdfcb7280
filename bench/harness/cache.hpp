// Set-up that is made when first needed and then shared.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <typeindex>
#include <vector>

namespace clmulti::bench {

class Cache {
public:
    Cache() = default;
    Cache(const Cache&) = delete;
    Cache& operator=(const Cache&) = delete;
    ~Cache() { clear(); }

    /// The object of this name and type, from `make()` the first time. `make` may use the cache.
    template <class Make> auto& get(std::string_view name, Make make) {
        using T = decltype(make());
        for (const Entry& entry : entries_) {
            if (entry.name == name && entry.type == typeid(T)) {
                return *static_cast<T*>(entry.object.get());
            }
        }
        // Not make_shared, which would need T to be movable.
        const std::shared_ptr<T> object(new T(make())); // NOLINT(modernize-make-shared)
        entries_.push_back({std::string(name), typeid(T), object});
        return *object;
    }

    /// The newest goes first, since it may refer to older ones.
    void clear() {
        while (!entries_.empty()) {
            entries_.pop_back();
        }
    }

private:
    struct Entry {
        std::string name;
        std::type_index type;
        std::shared_ptr<void> object;
    };

    std::vector<Entry> entries_;
};

} // namespace clmulti::bench
