// Marks the symbols that a shared build exports.
#pragma once

#if !defined(_WIN32)
#define CLMULTI_API __attribute__((visibility("default")))
#elif defined(clmulti_objects_EXPORTS)
#define CLMULTI_API __declspec(dllexport)
#else
#define CLMULTI_API
#endif
