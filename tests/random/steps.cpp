// Each kind of call that a random program can make or record, beside its meaning on the host.
#include "random/mirror.hpp"
#include "support/opencl.hpp"

#include <algorithm>
#include <cstring>

namespace random_program {
namespace {

using namespace clmulti;

std::size_t launch_size(Chooser& choose) {
    return group * choose.between(1, choose.one_in(3) ? Chooser::least_size / group : 4);
}

Range range_of(std::size_t count) { return Range(count).local(group); }

Mirror whole_groups_of(const Mirror& any) { return any.slice(0, any.size() / group * group); }

void copy_on_host(const Mirror& from, const Mirror& to) {
    std::memmove(to.model().data(), from.model().data(), from.buffer.size_bytes());
}

Step add_to(Chooser& choose, const Mirror& y, const Range& range) {
    const auto on = choose.launcher();
    const Kernel add = choose.rig.add;
    if (choose.one_in(4)) {
        const Param<std::uint32_t> amount = choose.among(choose.params);
        return {"add a Param to " + y.text() + on.second,
                [=] { return on.first.launch(add, range, y.buffer, amount); },
                [=] { add_on_host(y, amount.get()); }};
    }
    const std::uint32_t amount = choose.value();
    return {"add to " + y.text() + on.second,
            [=] { return on.first.launch(add, range, y.buffer, amount); },
            [=] { add_on_host(y, amount); }};
}

Step add_step(Chooser& choose) {
    if (choose.one_in(4)) {
        return add_to(choose, choose.slice(group), Range(group));
    }
    const Mirror y = whole_groups_of(choose.slice());
    return add_to(choose, y, range_of(y.size()));
}

/// Independent launches, now and then more than fit in a kernel's arguments.
Step burst_step(Chooser& choose) {
    const Mirror whole = choose.among(choose.buffers);
    const std::size_t most = choose.one_in(10) ? 200 : 12;
    std::vector<Step> steps;
    for (std::size_t first = choose.between(0, 9);
         first + 2 * group <= whole.size() && steps.size() < most;) {
        const Mirror y = whole.slice(first, group * choose.between(1, 2));
        steps.push_back(add_to(choose, y, range_of(y.size())));
        first += y.size();
    }
    return in_sequence(std::move(steps));
}

Step only_step(Chooser& choose) {
    constexpr std::size_t pitch = 24;
    const Mirror plane = choose.slice(10 * pitch);
    const Rectangle part{choose.between(0, 8), choose.between(0, 5), group * choose.between(1, 2),
                         choose.between(1, 5), pitch};
    const AnyUse use = choose.one_in(2) ? AnyUse{plane.buffer} : AnyUse(plane.buffer.only(part));
    const auto on = choose.launcher();
    const std::uint32_t amount = choose.value();
    const Range range = Range(part.width, part.height).local(group, 1).offset(part.x, part.y);
    return {"add to a rectangle of " + plane.text() + on.second,
            [=, kernel = choose.rig.add_in_plane] {
                return on.first.launch(kernel, range, use, pitch, amount);
            },
            [=] {
                for (std::size_t row = part.y; row < part.y + part.height; ++row) {
                    add_on_host(plane.slice(row * pitch + part.x, part.width), amount);
                }
            }};
}

Step fold_step(Chooser& choose) {
    const Mirror x = choose.slice(launch_size(choose));
    const Mirror y = choose.one_in(6) ? x : choose.slice_apart_from(x);
    const auto on = choose.launcher();
    const std::uint32_t factor = choose.value() | 1U;
    return {"fold " + x.text() + " into " + y.text() + on.second,
            [=, kernel = choose.one_in(4) ? choose.rig.fold_by_macro : choose.rig.fold] {
                return on.first.launch(kernel, range_of(x.size()), x.buffer, y.buffer, factor);
            },
            [=] { fold_on_host(x.model(), y.model(), factor); }};
}

/// Launches that each need the one before, and that show any other order.
Step chain_step(Chooser& choose) {
    const Mirror a = choose.slice(group);
    const Mirror b = choose.slice_apart_from(a);
    const auto on = choose.launcher();
    const std::size_t length = choose.between(4, 24);
    return {"chain of " + std::to_string(2 * length) + " between " + a.text() + " and " + b.text() +
                on.second,
            [=, kernel = choose.rig.fold] {
                Event last;
                for (std::size_t link = 0; link < length; ++link) {
                    on.first.launch(kernel, range_of(group), a.buffer, b.buffer, 2 * link + 1);
                    last = on.first.launch(kernel, range_of(group), b.buffer, a.buffer, 3);
                }
                return last;
            },
            [=] {
                for (std::size_t link = 0; link < length; ++link) {
                    fold_on_host(a.model(), b.model(), 2 * link + 1);
                    fold_on_host(b.model(), a.model(), 3);
                }
            }};
}

Step intent_step(Chooser& choose) {
    const Mirror x = choose.slice(launch_size(choose));
    const Mirror y = choose.slice_apart_from(x);
    const auto on = choose.launcher();
    const AnyUse from = choose.one_in(4) ? AnyUse{x.buffer} : AnyUse(in(x.buffer));
    const AnyUse to = choose.one_in(4) ? AnyUse{y.buffer} : AnyUse(discard(y.buffer));
    return {"launch from " + x.text() + " to " + y.text() + on.second,
            [=, kernel = choose.rig.offset_copy] {
                return on.first.launch(kernel, range_of(x.size()), from, to, 1);
            },
            [=] {
                copy_on_host(x, y);
                add_on_host(y, 1);
            }};
}

Step local_memory_step(Chooser& choose) {
    const Mirror x = choose.slice(launch_size(choose));
    const Mirror sums = choose.slice_apart_from(x).slice(0, x.size() / group);
    const auto on = choose.launcher();
    Step step = sum_groups_step(choose.rig, on.first, x, sums);
    step.text += on.second;
    return step;
}

Step constant_step(Chooser& choose) {
    const Mirror y = choose.slice(4 * group);
    const Mirror amounts = choose.slice_apart_from(y);
    std::vector<Step> steps;
    for (std::size_t first = 0; first < y.size(); first += group) {
        const Mirror part = y.slice(first, group);
        const Mirror list = amounts.slice(choose.between(0, 1), 4);
        steps.push_back({"add constants " + list.text() + " to " + part.text(),
                         [=, rt = choose.rig.rt, kernel = choose.rig.add_from_list] {
                             return rt.launch(kernel, range_of(group), list.buffer, part.buffer);
                         },
                         [=] {
                             fold_on_host(list.model(), part.model().first(4), 1);
                             fold_on_host(list.model(), part.model().last(4), 1);
                         }});
    }
    return in_sequence(std::move(steps));
}

Step copy_step(Chooser& choose) {
    const Mirror from = choose.slice();
    const Mirror to = choose.slice(from.size());
    return {"copy " + from.text() + " to " + to.text(),
            [=, rt = choose.rig.rt] { return rt.copy(from.buffer, to.buffer); },
            [=] { copy_on_host(from, to); }};
}

Step fill_step(Chooser& choose) {
    const Mirror y = choose.slice();
    const std::uint32_t value = choose.value();
    return {"fill " + y.text(), [=] { return y.buffer.fill(value); },
            [=] { std::ranges::fill(y.model(), value); }};
}

Step bytes_step(Chooser& choose) {
    const Mirror y = choose.slice(32);
    const std::size_t from = choose.between(0, 63);
    const std::size_t to = choose.between(0, 63);
    const std::size_t count = choose.between(1, 64);
    const auto value = static_cast<std::byte>(choose.value());
    return {"copy and fill bytes of " + y.text(),
            [=, rt = choose.rig.rt] {
                const auto bytes = y.buffer.as<std::byte>();
                rt.copy(bytes.slice(from, count), bytes.slice(to, count));
                return bytes.slice(from, count / 2).fill(value);
            },
            [=] {
                std::byte* bytes = std::as_writable_bytes(y.model()).data();
                std::memmove(bytes + to, bytes + from, count);
                std::fill_n(bytes + from, count / 2, value);
            }};
}

Step host_step(Chooser& choose) {
    const Mirror x = choose.slice(choose.between(1, Chooser::least_size));
    const Mirror y = choose.slice_apart_from(x);
    const auto task = [](auto from, auto to) { fold_on_host(from, to, 5); };
    return {"host task from " + x.text() + " to " + y.text(),
            [=, rt = choose.rig.rt] { return rt.host(task, in(x.buffer), y.buffer); },
            [=] { task(x.model(), y.model()); }};
}

Step native_step(Chooser& choose) {
    if (!choose.has_native_tasks) {
        return copy_step(choose);
    }
    const Mirror x = choose.slice(choose.between(1, Chooser::least_size));
    const Mirror y = choose.slice_apart_from(x);
    const auto on = choose.launcher();
    const auto task = [](cl_command_queue queue, NativeBuffer from, NativeBuffer to) {
        constexpr std::size_t word = sizeof(std::uint32_t);
        support::check_status(clEnqueueCopyBuffer(queue, from.memory, to.memory, from.offset * word,
                                                  to.offset * word, to.size * word, 0, nullptr,
                                                  nullptr));
    };
    return {"native copy from " + x.text() + " to " + y.text() + on.second,
            [=] { return on.first.native(task, in(x.buffer), y.buffer); },
            [=] { copy_on_host(x, y); }};
}

Step halo_step(Chooser& choose) {
    const Mirror x = choose.slice(launch_size(choose));
    const Mirror y = choose.slice_apart_from(x);
    const std::size_t height = x.size() / group;
    const bool hinted = choose.one_in(2);
    const AnyUse from = hinted ? AnyUse(cut(x.buffer, group).halo(1, 2)) : AnyUse{x.buffer};
    const AnyUse to = discard(hinted ? cut(y.buffer, group) : Use<std::uint32_t>(y.buffer));
    return {"split stencil from " + x.text() + " to " + y.text() + (hinted ? " with cuts" : ""),
            [=, rt = choose.rig.rt, kernel = choose.rig.stencil] {
                return rt.split(kernel, Range(group, height).local(group, 1), from, to, group,
                                height);
            },
            [=] { std::ranges::copy(support::stencil_of(x.model(), group), y.model().begin()); }};
}

Step extent_step(Chooser& choose) {
    const Mirror y = whole_groups_of(choose.slice());
    return {"split by extent over " + y.text(),
            [=, rt = choose.rig.rt, kernel = choose.rig.add_extent] {
                return rt.split(kernel, range_of(y.size()), cut(y.buffer));
            },
            [=] {
                const auto out = y.model();
                for (std::size_t i = 0; i < out.size(); ++i) {
                    out[i] += out.size() + i / group;
                }
            }};
}

Step split_add_step(Chooser& choose) {
    const Mirror y = whole_groups_of(choose.slice());
    return {"split add to " + y.text(),
            [=, rt = choose.rig.rt, kernel = choose.rig.add] {
                return rt.split(kernel, range_of(y.size()), cut(y.buffer), 7);
            },
            [=] { add_on_host(y, 7); }};
}

Step combine_step(Chooser& choose) {
    const Mirror x = choose.slice(launch_size(choose));
    const Mirror results = choose.slice_apart_from(x);
    return {"split summary of " + x.text() + " into " + results.text(),
            [=, rt = choose.rig.rt, kernel = choose.rig.summarise] {
                return rt.split(kernel, range_of(x.size()), cut(x.buffer),
                                combine(results.buffer.slice(0, 4), Reduction::Sum),
                                combine(results.buffer.slice(4, 1), Reduction::Min),
                                combine(results.buffer.slice(5, 1), Reduction::Max));
            },
            [=] {
                const auto out = results.model();
                for (const std::uint32_t value : x.model()) {
                    out[value % 4] += value;
                    out[4] = std::min(out[4], value);
                    out[5] = std::max(out[5], value);
                }
            }};
}

Step scatter_or_gather_step(Chooser& choose) {
    const Mirror whole = choose.slice(choose.between(1, Chooser::least_size));
    const Mirror pieces = choose.slice_apart_from(whole);
    const std::size_t cut_at = choose.between(0, whole.size());
    const std::vector parts{pieces.buffer.slice(0, cut_at),
                            pieces.buffer.slice(cut_at, whole.size() - cut_at)};
    const Runtime rt = choose.rig.rt;
    if (choose.one_in(2)) {
        return {"scatter " + whole.text() + " to " + pieces.text(),
                [=] { return rt.scatter(whole.buffer, parts); },
                [=] { copy_on_host(whole, pieces); }};
    }
    return {"gather " + pieces.text() + " to " + whole.text(),
            [=] { return rt.gather(parts, whole.buffer); }, [=] { copy_on_host(pieces, whole); }};
}

Step all_reduce_step(Chooser& choose) {
    const Mirror a = choose.slice(group);
    const Mirror b = choose.slice_apart_from(a);
    return {"all-reduce " + a.text() + " and " + b.text(),
            [=, rt = choose.rig.rt] {
                return rt.all_reduce(std::vector{a.buffer, b.buffer}, Reduction::Sum);
            },
            [=] {
                fold_on_host(a.model(), b.model(), 1);
                copy_on_host(b, a);
            }};
}

Step move_step(Chooser& choose) {
    const Mirror x = choose.slice();
    const Runtime rt = choose.rig.rt;
    const std::size_t device = choose.between(0, rt.device_count());
    if (device == rt.device_count()) {
        return {"broadcast " + x.text(), [=] { return rt.broadcast(x.buffer); }, [] {}};
    }
    return {"prefetch " + x.text() + " to device " + std::to_string(device),
            [=] { return rt.device(device).prefetch(x.buffer); }, [] {}};
}

} // namespace

Step random_step(Chooser& choose) {
    static constexpr std::array common{add_step,  fold_step, intent_step,   burst_step,
                                       copy_step, fill_step, unhinted_step, unhinted_step};
    static constexpr std::array rare{
        only_step,       local_memory_step, bytes_step,    host_step,
        native_step,     halo_step,         combine_step,  scatter_or_gather_step,
        all_reduce_step, move_step,         constant_step, extent_step,
        split_add_step,  chain_step,        fusable_step,  fusable_step,
        rectangle_step};
    return choose.one_in(3) ? choose.among(rare)(choose) : choose.among(common)(choose);
}

} // namespace random_program
