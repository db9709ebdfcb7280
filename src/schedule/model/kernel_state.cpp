#include "schedule/model/kernel_state.hpp"

#include <atomic>

namespace clmulti::detail {
namespace {

std::vector<std::size_t> first_words_of(const Signature& signature) {
    std::vector<std::size_t> first{0};
    for (const Parameter& parameter : signature.parameters) {
        first.push_back(first.back() + words_for(parameter));
    }
    return first;
}

std::vector<std::size_t> words_of_kinds(const KernelState& kernel,
                                        std::initializer_list<Parameter::Kind> kinds) {
    std::vector<std::size_t> words;
    for (std::size_t i = 0; i < kernel.signature.parameters.size(); ++i) {
        if (std::ranges::count(kinds, kernel.signature.parameters[i].kind) > 0) {
            words.push_back(kernel.first_word[i]);
        }
    }
    return words;
}

std::uint64_t next_kernel_serial() {
    static std::atomic<std::uint64_t> last = 0;
    return ++last;
}

} // namespace

KernelCounts& KernelCounts::operator+=(const KernelCounts& other) {
    using Counts = KernelCounts;
    for (const auto count : {&Counts::launches, &Counts::ordered, &Counts::merged, &Counts::fused,
                             &Counts::too_large, &Counts::not_in_svm, &Counts::no_batched_form}) {
        this->*count += other.*count;
    }
    return *this;
}

KernelState::KernelState(Signature kernel_signature, std::shared_ptr<BuiltKernel> code)
    : signature(std::move(kernel_signature)), built(std::move(code)), serial(next_kernel_serial()),
      first_word(first_words_of(signature)),
      local_words(words_of_kinds(*this, {Parameter::Kind::Local})),
      shared_words(words_of_kinds(*this, {Parameter::Kind::Local, Parameter::Kind::Constant})),
      needs_group(signature.needs_group()) {}

} // namespace clmulti::detail
