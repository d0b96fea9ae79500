/* A program that embeds Python, which calls back into it, also on a thread that C has started. */
#include <Python.h>
#include <pthread.h>

static const char script[] = "import time\n"
                             "def callback():\n"
                             "    end = time.thread_time() + 0.002\n"
                             "    while time.thread_time() < end:\n"
                             "        host_work()\n"
                             "def script():\n"
                             "    for _ in range(50):\n"
                             "        callback()\n";

static PyObject *globals;

static PyObject *host_work(PyObject *self, PyObject *arguments)
{
    for (volatile int i = 0; i < 50000; i++)
        continue;
    Py_RETURN_NONE;
}

static __attribute__((noipa)) void host_calls(const char *name)
{
    PyObject *result = PyObject_CallNoArgs(PyDict_GetItemString(globals, name));
    if (!result)
        exit(1);
    Py_DECREF(result);
}

/* Each call has a thread state of its own. */
static void *host_thread(void *unused)
{
    for (int i = 0; i < 50; i++) {
        PyGILState_STATE state = PyGILState_Ensure();
        host_calls("callback");
        PyGILState_Release(state);
    }
    return NULL;
}

int main(void)
{
    static PyMethodDef method = {"host_work", host_work, METH_NOARGS, NULL};
    Py_Initialize();
    globals = PyModule_GetDict(PyImport_AddModule("__main__"));
    PyDict_SetItemString(globals, method.ml_name, PyCFunction_New(&method, NULL));
    if (PyRun_SimpleString(script))
        return 1;
    host_calls("script");

    pthread_t thread;
    PyEval_SaveThread();
    return pthread_create(&thread, NULL, host_thread, NULL) || pthread_join(thread, NULL);
}
