// Sees to it that a program's OpenCL loader loads the layer.
//
// The loader is libOpenCL.so, the library that finds the drivers. It loads the layers that
// OPENCL_LAYERS names, unless it is too old or is the one that comes with CUDA.
#pragma once

#include "run/system.hpp"

namespace clmulti::run {

struct LoaderPlan {
    /// The layer's library.
    fs::path layer;
    /// The loader that the program is linked with, if it is.
    fs::path linked{};
    /// A loader without layers that the program would get if it were left alone, if there is one.
    fs::path unfit{};
    /// What it gets instead, if this machine has a loader with layers.
    fs::path substitute{};
    /// What the program must be run with.
    Variables variables{};
};

/// `program` is an executable, a script or a shared library, or is empty. Throws if the layer is
/// not where it belongs.
LoaderPlan plan_loader(const fs::path& program);

/// Why a program that ran with `plan` may never have loaded the layer, in sentences.
std::string why_layer_was_unused(const LoaderPlan& plan, const fs::path& program);

} // namespace clmulti::run
