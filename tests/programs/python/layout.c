/* Prints each difference between uncork's layout of a Python and that Python's own headers. It is
 * linked with src/runtimes/python/layout.c. */
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <stddef.h>

/* These need the ones above. */
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe_structs.h>
#endif

#include "runtimes/python/layout.h"

#define SAME(ours, theirs) \
    ((size_t)(ours) == (size_t)(theirs) ? 0 : printf("%s is not %zu\n", #ours, (size_t)(theirs)))
#define AT(ours, type, field) SAME(ours, offsetof(type, field))

static void check_states(struct python_layout layout)
{
    size_t gil_size = sizeof(struct _gil_runtime_state);
    SAME(layout.gil_size, gil_size);
    AT(gil_size - PYTHON_GIL_HOLDER_OFFSET, struct _gil_runtime_state, last_holder);
    AT(gil_size - PYTHON_GIL_LOCKED_OFFSET, struct _gil_runtime_state, locked);
    AT(gil_size - PYTHON_GIL_FREE_OFFSET, struct _gil_runtime_state, cond);
    AT(gil_size - PYTHON_GIL_TAKEN_OFFSET, struct _gil_runtime_state, switch_cond);
    AT(layout.runtime.interpreters_head, _PyRuntimeState, interpreters.head);
    AT(layout.interpreter.next, PyInterpreterState, next);
    AT(layout.thread.next, PyThreadState, next);
    AT(layout.thread.thread_id, PyThreadState, thread_id);
#if PY_MINOR_VERSION <= 10
    AT(layout.interpreter.threads_head, PyInterpreterState, tstate_head);
    AT(layout.thread.frame, PyThreadState, frame);
#else
    AT(layout.interpreter.threads_head, PyInterpreterState, threads.head);
#endif
#if PY_MINOR_VERSION <= 11
    AT(layout.runtime.gil, _PyRuntimeState, ceval.gil);
#else
    AT(layout.interpreter.gil, PyInterpreterState, ceval.gil);
#endif
#if PY_MINOR_VERSION == 10
    AT(layout.thread.cframe, PyThreadState, cframe);
    AT(layout.cframe.previous, CFrame, previous);
#elif PY_MINOR_VERSION == 11 || PY_MINOR_VERSION == 12
    AT(layout.thread.cframe, PyThreadState, cframe);
    AT(layout.cframe.previous, _PyCFrame, previous);
    AT(layout.cframe.current_frame, _PyCFrame, current_frame);
#elif PY_MINOR_VERSION >= 13
    AT(layout.thread.frame, PyThreadState, current_frame);
#endif
}

static void check_frames(struct python_layout layout)
{
#if PY_MINOR_VERSION <= 10
    AT(layout.frame.previous, PyFrameObject, f_back);
    AT(layout.frame.code, PyFrameObject, f_code);
    AT(layout.frame.instruction, PyFrameObject, f_lasti);
    SAME(layout.frame.size, layout.frame.instruction + sizeof(int));
#else
    AT(layout.frame.previous, _PyInterpreterFrame, previous);
    AT(layout.frame.owner, _PyInterpreterFrame, owner);
    AT(layout.frame.size, _PyInterpreterFrame, localsplus);
    SAME(PYTHON_OWNED_BY_GENERATOR, FRAME_OWNED_BY_GENERATOR);
#endif
#if PY_MINOR_VERSION == 11 || PY_MINOR_VERSION == 12
    AT(layout.frame.code, _PyInterpreterFrame, f_code);
    AT(layout.frame.instruction, _PyInterpreterFrame, prev_instr);
#elif PY_MINOR_VERSION >= 13
    AT(layout.frame.code, _PyInterpreterFrame, f_executable);
    AT(layout.frame.instruction, _PyInterpreterFrame, instr_ptr);
#endif
#if PY_MINOR_VERSION == 11
    AT(layout.frame.is_entry, _PyInterpreterFrame, is_entry);
#elif PY_MINOR_VERSION >= 14
    SAME(PYTHON_OWNED_BY_LOOP, FRAME_OWNED_BY_INTERPRETER);
#elif PY_MINOR_VERSION >= 12
    SAME(PYTHON_OWNED_BY_LOOP, FRAME_OWNED_BY_CSTACK);
#endif
#if PY_MINOR_VERSION >= 14 && defined(Py_GIL_DISABLED)
    AT(layout.frame.tlbc_index, _PyInterpreterFrame, tlbc_index);
    AT(layout.code.tlbc, PyCodeObject, co_tlbc);
    AT(sizeof(uint64_t), _PyCodeArray, entries);
#endif
}

static void check_code(struct python_layout layout)
{
    AT(layout.code.filename, PyCodeObject, co_filename);
    AT(layout.code.firstlineno, PyCodeObject, co_firstlineno);
#if PY_MINOR_VERSION == 9
    AT(layout.code.linetable, PyCodeObject, co_lnotab);
#else
    AT(layout.code.linetable, PyCodeObject, co_linetable);
#endif
#if PY_MINOR_VERSION <= 10
    AT(layout.code.name, PyCodeObject, co_name);
    SAME(layout.code.size, layout.code.linetable + sizeof(void *));
#else
    AT(layout.code.name, PyCodeObject, co_qualname);
    AT(layout.code.firsttraceable, PyCodeObject, _co_firsttraceable);
    AT(layout.code.size, PyCodeObject, co_code_adaptive);
#endif
#if PY_MINOR_VERSION >= 12
    AT(layout.code.version, PyCodeObject, co_version);
#endif
}

static void check_objects(struct python_layout layout)
{
    AT(layout.object_size - sizeof(void *), PyObject, ob_type);
    AT(layout.object_size + PYTHON_SIZE_OFFSET, PyVarObject, ob_size);
    AT(layout.object_size + PYTHON_SIZE_OFFSET, PyASCIIObject, length);
    AT(layout.object_size + PYTHON_STRING_STATE_OFFSET, PyASCIIObject, state);
    AT(layout.object_size + PYTHON_TYPE_NAME_OFFSET, PyTypeObject, tp_name);
    AT(layout.object_size + PYTHON_BYTES_OFFSET, PyBytesObject, ob_sval);
    SAME(layout.string.ascii_size, sizeof(PyASCIIObject));
    SAME(layout.string.compact_size, sizeof(PyCompactUnicodeObject));
    PyASCIIObject string = {.state = {.kind = 1, .compact = 1, .ascii = 1}};
    uint32_t state;
    memcpy(&state, &string.state, sizeof state);
    SAME((1 | PYTHON_STRING_IS_COMPACT | PYTHON_STRING_IS_ASCII) << layout.string.kind_shift,
         state);
}

int main(void)
{
#ifdef Py_GIL_DISABLED
    struct python_layout layout = *python_layout(PY_MINOR_VERSION, true);
#else
    struct python_layout layout = *python_layout(PY_MINOR_VERSION, false);
#endif
#if PY_MINOR_VERSION >= 13
    _Py_DebugOffsets table = {
        .cookie = _Py_Debug_Cookie,
        .runtime_state.interpreters_head = offsetof(_PyRuntimeState, interpreters.head),
        .interpreter_state = {.next = offsetof(PyInterpreterState, next),
                              .threads_head = offsetof(PyInterpreterState, threads.head),
                              .ceval_gil = offsetof(PyInterpreterState, ceval.gil)},
        .thread_state = {.thread_id = offsetof(PyThreadState, thread_id),
                         .current_frame = offsetof(PyThreadState, current_frame)}};
    AT(0, _PyRuntimeState, debug_offsets);
    SAME(python_layout_adjust(&layout, (struct bytes){(const uint8_t *)&table, sizeof table}),
         true);
#endif
    check_states(layout);
    check_frames(layout);
    check_code(layout);
    check_objects(layout);
    puts("checked");
}
