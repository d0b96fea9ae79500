/* An add-on that calls a function back. Both spend their time in code that has put something else
 * into the frame pointer. */
#include <node_api.h>

static volatile unsigned sink;

__attribute__((noinline)) void addon_work(void)
{
    for (unsigned i = 0; i < 300000; i++) {
#ifdef __x86_64__
        __asm__ volatile("xor %%ebp, %%ebp" ::: "rbp");
#endif
        sink += i;
    }
}

napi_value addon_calls(napi_env env, napi_callback_info call)
{
    size_t count = 1;
    napi_value callback, receiver, result = NULL;
    napi_get_cb_info(env, call, &count, &callback, &receiver, NULL);
    addon_work();
    if (count)
        napi_call_function(env, receiver, callback, 0, NULL, &result);
    return result;
}

NAPI_MODULE_INIT()
{
    napi_value function;
    napi_create_function(env, "calls", NAPI_AUTO_LENGTH, addon_calls, NULL, &function);
    return function;
}
