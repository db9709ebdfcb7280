// A kernel in SPIR-V 1.0, for 64-bit devices: scale(x, y, a) computes y[i] = 3 * y[i] + x[i] * a.
#pragma once

#include <cstdint>

// clang-format off
inline constexpr std::uint32_t scale_spirv[] = {
    // the header
    0x7230203, 0x10000, 0x70000, 24, 0,
    0x20011, 4,                        // Capability Addresses
    0x20011, 6,                        // Capability Kernel
    0x20011, 11,                       // Capability Int64
    0x20011, 5,                        // Capability Linkage
    0x3000e, 2, 2,                     // MemoryModel Physical64 OpenCL
    0x6000f, 6, 1, 0x6c616373, 101, 2, // EntryPoint Kernel %scale "scale" %ids
    0x40047, 2, 11, 28,                // Decorate %ids BuiltIn GlobalInvocationId
    // Decorate %ids LinkageAttributes "__spirv_BuiltInGlobalInvocationId" Import
    0xd0047, 2, 41, 0x70735f5f, 0x5f767269, 0x6c697542, 0x476e4974,
    0x61626f6c, 0x766e496c, 0x7461636f, 0x496e6f69, 100, 1,
    0x40015, 3, 64, 0,                 // %ulong = TypeInt 64 0
    0x40015, 4, 32, 0,                 // %uint = TypeInt 32 0
    0x4002b, 4, 5, 3,                  // %three = Constant %uint 3
    0x40017, 6, 3, 3,                  // %ulong3 = TypeVector %ulong 3
    0x40020, 7, 1, 6,                  // %input = TypePointer Input %ulong3
    0x20013, 8,                        // %void = TypeVoid
    0x40020, 9, 5, 4,                  // %pointer = TypePointer CrossWorkgroup %uint
    0x60021, 10, 8, 9, 9, 4,           // %type = TypeFunction %void %pointer %pointer %uint
    0x4003b, 7, 2, 1,                  // %ids = Variable %input Input
    0x50036, 8, 1, 0, 10,              // %scale = Function %void None %type
    0x30037, 9, 11,                    // %x = FunctionParameter %pointer
    0x30037, 9, 12,                    // %y = FunctionParameter %pointer
    0x30037, 4, 13,                    // %a = FunctionParameter %uint
    0x200f8, 14,                       // %l = Label
    0x4003d, 6, 15, 2,                 // %all = Load %ulong3 %ids
    0x50051, 3, 16, 15, 0,             // %i = CompositeExtract %ulong %all 0
    0x50046, 9, 17, 12, 16,            // %py = InBoundsPtrAccessChain %pointer %y %i
    0x4003d, 4, 18, 17,                // %vy = Load %uint %py
    0x50084, 4, 19, 18, 5,             // %t = IMul %uint %vy %three
    0x50046, 9, 20, 11, 16,            // %px = InBoundsPtrAccessChain %pointer %x %i
    0x4003d, 4, 21, 20,                // %vx = Load %uint %px
    0x50084, 4, 22, 21, 13,            // %u = IMul %uint %vx %a
    0x50080, 4, 23, 19, 22,            // %s = IAdd %uint %t %u
    0x3003e, 17, 23,                   // Store %py %s
    0x100fd,                           // Return
    0x10038,                           // FunctionEnd
};
// clang-format on
