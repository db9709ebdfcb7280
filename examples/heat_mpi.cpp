// The heat stencil over MPI ranks: each owns a band of rows and trades its edges with its
// neighbours while it computes the rest. Run with `mpirun -n 2 example_heat_mpi`.
#include "heat.hpp"

#include <clmulti/mpi.hpp>

namespace {

using namespace heat;

void solve() {
    const Runtime rt(Options{.devices = mpi::devices_for_rank(MPI_COMM_WORLD)});
    const mpi::Communicator world(rt, MPI_COMM_WORLD);
    const int above = world.rank() > 0 ? world.rank() - 1 : MPI_PROC_NULL;
    const int below = world.rank() + 1 < world.size() ? world.rank() + 1 : MPI_PROC_NULL;
    const auto first_row_of = [&](int rank) { return 1 + (height - 2) * rank / world.size(); };
    const std::size_t first = first_row_of(world.rank());
    const std::size_t rows = first_row_of(world.rank() + 1) - first;
    if (rows < 2) {
        throw std::runtime_error("too many ranks: each needs two rows of the plate");
    }

    // Rows 1 to `rows` of the band are this rank's. Rows 0 and `rows + 1` are its neighbours'.
    const std::vector<float> start = first_temperatures();
    Plate band(rt, std::span(start).subspan((first - 1) * width, (rows + 2) * width));
    for (int step = 0; step < steps; ++step) {
        world.send_receive(band.rows(1, 1), above, band.rows(rows + 1, 1), below);
        world.send_receive(band.rows(rows, 1), below, band.rows(0, 1), above);
        band.compute_rows(2, rows - 2); // needs neither message, so it need not wait for them
        band.compute_rows(1, 1);
        band.compute_rows(rows, 1);
        band.end_step();
    }

    const std::vector<float> whole = solve_in_one_process(rt);
    const bool same = std::ranges::equal(band.rows(1, rows).read(),
                                         std::span(whole).subspan(first * width, rows * width));
    const Buffer<int> agreeing = rt.buffer({same ? 1 : 0});
    world.all_reduce(agreeing, Reduction::Sum);
    example::require(agreeing.get(0) == world.size(), "one process gets the same bits");
    if (world.rank() == 0) {
        std::cout << world.size() << " rank(s) got the same bits as one process\n";
    }
}

} // namespace

int main(int argc, char** argv) {
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    if (example::exit_status_of(solve) != 0) {
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_Finalize();
}
