#include "schedule/model/kernel_state.hpp"

namespace clmulti::detail {
namespace {

std::vector<std::size_t> first_words_of(const Signature& signature) {
    std::vector<std::size_t> first{0};
    for (const Parameter& parameter : signature.parameters) {
        first.push_back(first.back() + words_for(parameter));
    }
    return first;
}

std::vector<std::size_t> shared_words_of(const KernelState& kernel) {
    std::vector<std::size_t> shared;
    for (std::size_t i = 0; i < kernel.signature.parameters.size(); ++i) {
        const Parameter::Kind kind = kernel.signature.parameters[i].kind;
        if (kind == Parameter::Kind::Constant || kind == Parameter::Kind::Local) {
            shared.push_back(kernel.first_word[i]);
        }
    }
    return shared;
}

} // namespace

KernelState::KernelState(Signature kernel_signature, std::size_t /*device_count*/)
    : signature(std::move(kernel_signature)), first_word(first_words_of(signature)),
      shared_words(shared_words_of(*this)) {
    counts.waits.resize(signature.parameters.size());
}

} // namespace clmulti::detail
