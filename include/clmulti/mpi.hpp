// MPI messages on buffers, in program order. Optional: link MPI yourself to use this header.
#pragma once

#include <clmulti/clmulti.hpp>

#include <mpi.h>

#include <bit>
#include <mutex>
#include <sstream>

namespace clmulti::mpi {
namespace detail {

/// Larger messages go in pieces, since MPI counts are ints.
inline constexpr std::size_t piece_bytes = std::size_t{16} << 20;

template <class... Parts> [[noreturn]] void refuse(const Parts&... parts) {
    std::ostringstream message;
    (message << ... << parts);
    throw Error(message.str());
}

inline void check(int status, const char* call) {
    if (status != MPI_SUCCESS) {
        std::array<char, MPI_MAX_ERROR_STRING> text{};
        int length = 0;
        MPI_Error_string(status, text.data(), &length);
        refuse(call, " failed: ", text.data());
    }
}

inline void require_running(const char* call) {
    int started = 0;
    int ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (started == 0 || ended != 0) {
        refuse(call, ": expected a call between MPI_Init_thread and MPI_Finalize");
    }
}

inline MPI_Datatype datatype_of(ElementType type) {
    if (type.scalar == Scalar::Floating) {
        return type.size == sizeof(float) ? MPI_FLOAT : MPI_DOUBLE;
    }
    const auto types = type.scalar == Scalar::Signed
                           ? std::array{MPI_INT8_T, MPI_INT16_T, MPI_INT32_T, MPI_INT64_T}
                           : std::array{MPI_UINT8_T, MPI_UINT16_T, MPI_UINT32_T, MPI_UINT64_T};
    return types.at(std::countr_zero(type.size));
}

/// The length of the piece that starts at `offset`; 0 past the end.
inline int piece_at(std::size_t offset, std::size_t bytes) {
    return static_cast<int>(std::min(piece_bytes, bytes - std::min(offset, bytes)));
}

/// One rank's side of a send-receive. A length goes ahead of the data, so that a receiver learns of
/// a failure or a mismatch and no message is left half taken. Without `send`, reports a failure.
inline void exchange(MPI_Comm comm, std::optional<std::span<const std::byte>> send, int to,
                     std::span<std::byte> receive, int from) {
    constexpr std::uint64_t failed = UINT64_MAX;
    const std::uint64_t offered = send ? send->size() : failed;
    std::uint64_t announced = 0;
    check(MPI_Sendrecv(&offered, 1, MPI_UINT64_T, to, 0, &announced, 1, MPI_UINT64_T, from, 0, comm,
                       MPI_STATUS_IGNORE),
          "MPI_Sendrecv");

    const std::span<const std::byte> out = send.value_or(std::span<const std::byte>());
    const std::size_t in_bytes = announced == failed ? 0 : announced;
    const bool overlap = std::less<const void*>()(out.data(), receive.data() + receive.size()) &&
                         std::less<const void*>()(receive.data(), out.data() + out.size());
    const bool fits = announced == receive.size();
    std::vector<std::byte> aside(overlap || !fits ? in_bytes : 0);
    std::byte* const into = aside.empty() ? receive.data() : aside.data();
    for (std::size_t at = 0; at < std::max(out.size(), in_bytes); at += piece_bytes) {
        const int sent = piece_at(at, out.size());
        const int taken = piece_at(at, in_bytes);
        check(MPI_Sendrecv(sent > 0 ? &out[at] : nullptr, sent, MPI_BYTE,
                           sent > 0 ? to : MPI_PROC_NULL, 0, taken > 0 ? into + at : nullptr, taken,
                           MPI_BYTE, taken > 0 ? from : MPI_PROC_NULL, 0, comm, MPI_STATUS_IGNORE),
              "MPI_Sendrecv");
    }
    if (fits) {
        std::ranges::copy(aside, receive.begin());
    } else if (send && announced == failed) {
        refuse("send_receive: rank ", from, " has no data to send, because its work failed");
    } else if (send) {
        refuse("send_receive: expected ", receive.size(), " bytes from rank ", from, ", given ",
               announced);
    }
}

/// One rank's side of an all-reduce. The ranks first agree that none has failed and that all ask
/// for the same. Without `data`, reports a failure.
inline void reduce(MPI_Comm comm, int rank, std::optional<std::span<std::byte>> data,
                   ElementType type, Reduction reduction) {
    const auto bytes = static_cast<std::int64_t>(data ? data->size() : 0);
    const std::int64_t kind =
        type.size << 16 | static_cast<int>(type.scalar) << 8 | static_cast<int>(reduction);
    std::array<std::int64_t, 5> most{data ? -1 : rank, bytes, -bytes, kind, -kind};
    check(MPI_Allreduce(MPI_IN_PLACE, most.data(), 5, MPI_INT64_T, MPI_MAX, comm), "MPI_Allreduce");
    if (!data) {
        return;
    }
    if (most[0] >= 0) {
        refuse("all_reduce: rank ", most[0], " has no data to give, because its work failed");
    }
    if (most[1] != -most[2] || most[3] != -most[4]) {
        throw Error("all_reduce: expected one size, element type and reduction on every rank");
    }
    const std::array operations{MPI_SUM, MPI_MIN, MPI_MAX};
    for (std::size_t at = 0; at < data->size(); at += piece_bytes) {
        check(MPI_Allreduce(MPI_IN_PLACE, data->data() + at,
                            piece_at(at, data->size()) / static_cast<int>(type.size),
                            datatype_of(type), operations.at(static_cast<int>(reduction)), comm),
              "MPI_Allreduce");
    }
}

/// A duplicate of the user's communicator, which MPI_Finalize frees if nothing has by then.
class Channel {
public:
    Channel(const Runtime& runtime, MPI_Comm original)
        : runtime_(runtime), token_(runtime.buffer<char>(1)) {
        // MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF.
        const auto on_delete = [](MPI_Comm, int, void* channel, void*) {
            return static_cast<Channel*>(channel)->close();
        };
        check(MPI_Comm_dup(original, comm_.get()), "MPI_Comm_dup");
        check(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key_, nullptr),
              "MPI_Comm_create_keyval");
        check(MPI_Comm_set_attr(MPI_COMM_SELF, key_, this), "MPI_Comm_set_attr");
    }
    Channel(const Channel&) = delete;
    Channel& operator=(const Channel&) = delete;
    ~Channel() {
        if (!closed_) {
            MPI_Comm_delete_attr(MPI_COMM_SELF, key_);
            MPI_Comm_free_keyval(&key_);
        }
    }

    /// Runs `talk(comm, spans...)` after every earlier message. The runtime skips a task whose
    /// input has failed, so a second task then runs `excuse(comm)` to release the other ranks.
    /// Each overwrites the token, which orders them without passing a failure on.
    template <class Talk, class Excuse, Usable... Buffers>
    Event submit(Talk talk, Excuse excuse, const Buffers&... buffers) {
        const std::scoped_lock lock(mutex_);
        if (closed_) {
            throw Error("expected a message before MPI_Finalize, given one after it");
        }
        const auto talked = std::make_shared<bool>(false);
        Event event = runtime_.host(
            [talk, talked, comm = comm_](std::span<char>, auto... data) {
                *talked = true;
                talk(still_open(*comm), data...);
            },
            discard(token_), buffers...);
        runtime_.host(
            [excuse, talked, comm = comm_](std::span<char>) {
                if (!std::exchange(*talked, false)) {
                    excuse(still_open(*comm));
                }
            },
            discard(token_));
        return event;
    }

private:
    /// A graph can hold tasks for longer than the channel lives.
    static MPI_Comm still_open(MPI_Comm comm) {
        if (comm == MPI_COMM_NULL) {
            throw Error("a recorded message was run after its Communicator had gone");
        }
        return comm;
    }

    int close() noexcept {
        const std::scoped_lock lock(mutex_);
        closed_ = true;
        try {
            runtime_.host([](std::span<char>) {}, discard(token_)).wait();
        } catch (const std::exception&) {
            // Messages may be in flight, so the communicator has to stay.
            return MPI_SUCCESS;
        }
        return MPI_Comm_free(comm_.get());
    }

    Runtime runtime_;
    Buffer<char> token_;
    std::shared_ptr<MPI_Comm> comm_ = std::make_shared<MPI_Comm>(MPI_COMM_NULL);
    int key_ = MPI_KEYVAL_INVALID;
    std::mutex mutex_;
    bool closed_ = false;
};

} // namespace detail

/// Collective. This rank's share of its host's devices, as a value for Options::devices. Ranks take
/// the devices of `selection`, or else of CLMULTI_DEVICES, in turn, and share if there are too few.
inline std::string devices_for_rank(MPI_Comm comm, std::string_view selection = {}) {
    detail::require_running("devices_for_rank");
    MPI_Comm host = MPI_COMM_NULL;
    detail::check(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host),
                  "MPI_Comm_split_type");
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(host, &rank);
    MPI_Comm_size(host, &ranks);
    MPI_Comm_free(&host);

    const std::vector<DeviceInfo> devices =
        selection.empty() ? select_devices() : select_devices(selection);
    std::string share;
    for (std::size_t i = rank % devices.size(); i < devices.size(); i += ranks) {
        share.append(share.empty() ? "" : ",").append(std::to_string(devices[i].index));
    }
    return share;
}

/// Messages return at once, go out in the order they were made, and overlap with work that does not
/// need their buffers. Copies share one channel. The last to go, or MPI_Finalize, waits for it.
class Communicator {
public:
    /// Collective. Works on a duplicate of `comm`, so your own messages never meet these.
    Communicator(const Runtime& runtime, MPI_Comm comm) {
        detail::require_running("Communicator");
        int level = 0;
        MPI_Query_thread(&level);
        if (level < MPI_THREAD_MULTIPLE) {
            throw Error("Communicator: expected MPI_Init_thread with MPI_THREAD_MULTIPLE, since "
                        "the runtime's threads send the messages; given a lower level");
        }
        if (comm == MPI_COMM_NULL) {
            throw Error("Communicator: expected a communicator, given MPI_COMM_NULL");
        }
        channel_ = std::make_shared<detail::Channel>(runtime, comm);
        MPI_Comm_rank(comm, &rank_);
        MPI_Comm_size(comm, &size_);
    }

    int rank() const { return rank_; }
    int size() const { return size_; }

    /// Sends one buffer to rank `to` and overwrites another with what rank `from` sends. The two
    /// may overlap. With MPI_PROC_NULL for a rank, that half is left out and its buffer untouched.
    template <Element T>
    Event send_receive(const Buffer<T>& send, int to, const Buffer<T>& receive, int from) const {
        check_rank(to, "to");
        check_rank(from, "from");
        return channel_->submit(
            [to, from](MPI_Comm comm, std::span<const T> out, std::span<T> into) {
                detail::exchange(comm, std::as_bytes(out), to, std::as_writable_bytes(into), from);
            },
            [to, from](MPI_Comm comm) { detail::exchange(comm, std::nullopt, to, {}, from); },
            in(to == MPI_PROC_NULL ? send.slice(0, 0) : send),
            discard(from == MPI_PROC_NULL ? receive.slice(0, 0) : receive));
    }

    /// Leaves in every rank's buffer the element-wise reduction of all of them.
    template <Number T> Event all_reduce(const Buffer<T>& buffer, Reduction reduction) const {
        static_assert(!std::is_same_v<T, bool> && sizeof(T) <= 8, "not a type that kernels have");
        return channel_->submit(
            [rank = rank_, reduction](MPI_Comm comm, std::span<T> data) {
                detail::reduce(comm, rank, std::as_writable_bytes(data), element_type_of<T>(),
                               reduction);
            },
            [rank = rank_, reduction](MPI_Comm comm) {
                detail::reduce(comm, rank, std::nullopt, element_type_of<T>(), reduction);
            },
            buffer);
    }

private:
    void check_rank(int rank, const char* name) const {
        if (rank != MPI_PROC_NULL && (rank < 0 || rank >= size_)) {
            detail::refuse("send_receive, '", name, "': expected a rank below ", size_,
                           " or MPI_PROC_NULL, given ", rank);
        }
    }

    std::shared_ptr<detail::Channel> channel_;
    int rank_ = 0;
    int size_ = 0;
};

} // namespace clmulti::mpi
