// A made-up flame in many cells. Twenty unlike kernels each fill one row of a table of rates, and
// another then advances the cells by all of them.
#define STATE(row) state[(row) * cells + cell]
#define RATE(row) rates[(row) * cells + cell]
#define HEAT (1.0f + STATE(0))
#define FUEL STATE(1)
#define OXYGEN STATE(2)
#define RADICAL STATE(3)

__kernel void rate_of_ignition(__global float* state, __global float* rates, int cells) {
    int cell = get_global_id(0);
    if (cell < cells) {
        RATE(0) = 0.8f * exp(-1.5f / HEAT) * FUEL * OXYGEN;
    }
}

__kernel void rate_of_cracking(__global float* state, __global float* rates, int cells) {
    int cell = get_global_id(0);
    if (cell < cells) {
        RATE(1) = 0.3f * pow(HEAT, 1.4f) * FUEL;
    }
}

__kernel void rate_of_quenching(__global float* state, __global float* rates, int cells) {
    int cell = get_global_id(0);
    if (cell < cells) {
        RATE(2) = 0.2f * RADICAL * RADICAL / sqrt(HEAT);
    }
}

__kernel void rate_of_branching(__global float* state, __global float* rates, int cells) {
    int cell = get_global_id(0);
    if (cell < cells) {
        RATE(3) = exp(0.4f * log(HEAT) - 2.0f / HEAT) * RADICAL * OXYGEN;
    }
}

__kernel void rate_of_wall_loss(__global float* state, __global float* rates, int cells) {
    int cell = get_global_id(0);
    if (cell < cells) {
        RATE(4) = 0.05f * RADICAL * sqrt(HEAT);
    }
}

__kernel void rate_of_soot(__global float* state, __global float* rates, int cells) {
    int cell = get_global_id(0);
    if (cell < cells) {
        RATE(5) = FUEL * FUEL / (1.0f + 8.0f * OXYGEN);
    }
}

__kernel void rate_of_radiation(__global float* state, __global float* rates, int cells) {
    int cell = get_global_id(0);
    if (cell < cells) {
        RATE(6) = 0.01f * HEAT * HEAT * HEAT * HEAT;
    }
}

__kernel void rate_of_evaporation(__global float* state, __global float* rates, int cells) {
    int cell = get_global_id(0);
    if (cell < cells) {
        RATE(7) = 0.1f * exp(2.0f - 3.0f / HEAT) * fmax(1.0f - FUEL, 0.0f);
    }
}

__kernel void rate_of_mixing(__global float* state, __global float* rates, int cells) {
    int cell = get_global_id(0);
    if (cell < cells) {
        RATE(8) = 0.25f * fabs(1.0f - OXYGEN) * tanh(HEAT);
    }
}

__kernel void rate_of_catalysis(__global float* state, __global float* rates, int cells) {
    int cell = get_global_id(0);
    if (cell < cells) {
        RATE(9) = FUEL * OXYGEN / ((1.0f + FUEL) * (1.0f + OXYGEN));
    }
}

__kernel void rate_of_pulsing(__global float* state, __global float* rates, int cells) {
    int cell = get_global_id(0);
    if (cell < cells) {
        RATE(10) = 0.1f * (1.0f + sin(6.0f * FUEL + OXYGEN));
    }
}

__kernel void rate_of_photolysis(__global float* state, __global float* rates, int cells) {
    int cell = get_global_id(0);
    if (cell < cells) {
        RATE(11) = 0.2f * OXYGEN * exp(-2.0f * FUEL);
    }
}

__kernel void rate_of_abstraction(__global float* state, __global float* rates, int cells) {
    int cell = get_global_id(0);
    if (cell < cells) {
        RATE(12) = 0.6f * RADICAL * FUEL * exp2(-1.0f / HEAT);
    }
}

__kernel void rate_of_conduction(__global float* state, __global float* rates, int cells) {
    int cell = get_global_id(0);
    if (cell < cells) {
        RATE(13) = 0.15f * log(1.0f + HEAT);
    }
}

__kernel void rate_of_heat_capacity(__global float* state, __global float* rates, int cells) {
    int cell = get_global_id(0);
    if (cell < cells) {
        RATE(14) = 1.0f + HEAT * (0.3f + HEAT * (0.05f - 0.004f * HEAT));
    }
}

__kernel void rate_of_ionisation(__global float* state, __global float* rates, int cells) {
    int cell = get_global_id(0);
    if (cell < cells) {
        RATE(15) = HEAT > 1.2f ? 0.1f * RADICAL * (HEAT - 1.2f) : 0.0f;
    }
}

__kernel void rate_of_recombination(__global float* state, __global float* rates, int cells) {
    int cell = get_global_id(0);
    if (cell < cells) {
        RATE(16) = 0.4f * RADICAL * (FUEL + 0.7f * OXYGEN + 2.0f * RADICAL) / HEAT;
    }
}

__kernel void rate_of_swirl(__global float* state, __global float* rates, int cells) {
    int cell = get_global_id(0);
    if (cell < cells) {
        RATE(17) = 0.05f * (1.0f + cos(4.0f * OXYGEN) * cos(3.0f * HEAT));
    }
}

__kernel void rate_of_falloff(__global float* state, __global float* rates, int cells) {
    int cell = get_global_id(0);
    if (cell < cells) {
        RATE(18) = pow(OXYGEN / (0.1f + OXYGEN), 0.6f + 0.1f * HEAT) * RADICAL;
    }
}

__kernel void rate_of_dilution(__global float* state, __global float* rates, int cells) {
    int cell = get_global_id(0);
    if (cell < cells) {
        RATE(19) = 0.1f * rsqrt(1.0f + FUEL * FUEL + OXYGEN * OXYGEN);
    }
}

// Each quantity moves towards a balance of five rates, which keeps it between 0 and 1.
__kernel void advance_cells(__global float* state, __global float* rates, int cells, float dt) {
    int cell = get_global_id(0);
    if (cell >= cells) {
        return;
    }
    for (int row = 0; row < 4; row++) {
        float gain = RATE(row) + RATE(row + 4) + RATE(row + 8);
        float loss = RATE(row + 12) + RATE(row + 16);
        STATE(row) += dt * (gain / (0.1f + gain + loss) - STATE(row));
    }
}
