#include "program/analyse/uniformity.hpp"

#include "program/parse/vocabulary.hpp"

#include <boost/range/adaptor/reversed.hpp>

namespace clmulti::detail {
namespace {

/// Marks whatever may differ between the work-items of a group, until no more is found. The order
/// of statements plays no part, except that code after a `return` may be missed by some.
class Divergence {
public:
    Divergence(const Tree& tree, std::string_view kernel) : tree_(tree), kernel_(kernel) {}

    bool is_found() const { return is_found_; }
    std::size_t marks() const { return marked_.size() + results_.size(); }

    void visit(const Function& function) {
        function_ = &function;
        has_left_ = function.first_jump != Token::nowhere;
        if (function.body != nullptr) {
            varies(*function.body, marked_.contains(&function) || has_left_);
        }
    }

private:
    void mark_if(bool condition, const void* what) {
        if (condition) {
            marked_.insert(what);
        }
    }

    bool any_varies(std::span<Node* const> nodes, bool is_divided) {
        bool result = false;
        for (const Node* node : nodes) {
            result |= varies(*node, is_divided);
        }
        return result;
    }

    /// Whether the node's value may differ. `is_divided` says that only some work-items run it.
    bool varies(const Node& node, bool is_divided) {
        constexpr std::size_t deepest = 1000;
        is_found_ |= around_.size() == deepest;
        if (is_found_) {
            return true;
        }
        around_.push_back(&node);
        const bool result = follow(node, is_divided || has_left_ || marked_.contains(&node));
        around_.pop_back();
        return result;
    }

    bool follow(const Node& node, bool is_divided) {
        using enum Node::Kind;
        if (node.is(Call)) {
            return follow_call(node, is_divided);
        }
        if (node.is(Variable)) {
            return marked_.contains(node.variable) || node.variable->is_address_taken ||
                   node.variable->is_state || node.variable->declared.space == Space::Local;
        }
        if (node.is(If) || node.is(Conditional) || node.is(Switch) || node.is(Loop) ||
            (node.is(Binary) && is_logical(node.op))) {
            const bool test = varies(node[0], is_divided);
            mark_if(test && node.is(Loop), &node);
            return any_varies(std::span(node.children).subspan(1), is_divided || test) || test;
        }
        const bool result = any_varies(node.children, is_divided || node.is(Closure));
        if (node.is(Declare)) {
            mark_if(result, node.variable);
        } else if (node.is(Assign) || node.is(AssignAfter)) {
            mark_if(result || is_divided, root_variable(node[0]));
        } else if (node.is(Break) || node.is(Continue) || node.is(Return)) {
            follow_jump(node, is_divided, result);
        }
        return result || node.is(BlockCall) ||
               (node.is(Index) && node[0].type->is(Type::Kind::Pointer));
    }

    void follow_jump(const Node& jump, bool is_divided, bool value_varies) {
        const bool returns = jump.is(Node::Kind::Return);
        if (returns && (is_divided || value_varies)) {
            results_.insert(function_);
        }
        if (!is_divided && (!returns || tree_[function_->name] != kernel_)) {
            return;
        }
        has_left_ |= returns;
        for (const Node* outer : boost::adaptors::reverse(around_)) {
            const bool is_loop = outer->is(Node::Kind::Loop);
            const bool is_left = is_loop || outer->is(Node::Kind::Switch);
            mark_if(is_left, outer);
            if (!returns && (jump.is(Node::Kind::Break) ? is_left : is_loop)) {
                return;
            }
        }
    }

    bool follow_call(const Node& node, bool is_divided) {
        const Token& name = tree_[node.token];
        is_found_ |= is_divided && is_barrier(name);
        const std::optional<WorkItemQuery> query = work_item_query(name);
        bool result = query ? *query <= WorkItemQuery::LocalLinearId : node.children.empty();
        for (std::size_t a = 0; a < node.children.size(); ++a) {
            const bool argument = varies(node[a], is_divided);
            result |= argument || !node[a].type->is_integer();
            for (const std::size_t index : tree_.functions_named(name.text)) {
                const std::vector<Variable*>& variables = tree_.functions()[index].variables;
                mark_if(argument, a < variables.size() ? variables[a] : nullptr);
            }
        }
        for (const std::size_t index : tree_.functions_named(name.text)) {
            const Function& callee = tree_.functions()[index];
            mark_if(is_divided, &callee);
            result |= results_.contains(&callee) || callee.first_jump != Token::nowhere;
        }
        return result;
    }

    const Tree& tree_;
    std::string_view kernel_;
    /// Variables whose values differ, and loops, switches and functions that only some run.
    std::unordered_set<const void*> marked_;
    /// Functions whose results differ.
    std::unordered_set<const Function*> results_;
    std::vector<const Node*> around_;
    const Function* function_ = nullptr;
    bool has_left_ = false;
    bool is_found_ = false;
};

} // namespace

bool barriers_are_uniform(const Tree& tree, std::span<const std::size_t> reached,
                          std::string_view kernel) {
    constexpr int most_passes = 32;
    Divergence divergence(tree, kernel);
    for (int pass = 0; pass < most_passes && !divergence.is_found(); ++pass) {
        const std::size_t marks = divergence.marks();
        for (const std::size_t index : reached) {
            divergence.visit(tree.functions()[index]);
        }
        if (divergence.marks() == marks) {
            return !divergence.is_found();
        }
    }
    return false;
}

} // namespace clmulti::detail
