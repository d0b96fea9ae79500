/* For each NAME that lib/meson.build lists, the linker turns the library's calls of NAME into calls
 * of
 * __wrap_NAME, which reaches the original as __real_NAME. The program's own calls are not affected.
 */
#pragma once

#define WRAPPED(name) __typeof__(name) __real_##name, __wrap_##name
