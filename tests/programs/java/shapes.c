/* The native method of Shapes.java, which calls back into Java. */
#include <jni.h>

static __attribute__((noinline)) void calls_back(JNIEnv *env, jclass class)
{
    (*env)->CallStaticVoidMethod(env, class,
                                 (*env)->GetStaticMethodID(env, class, "calledBack", "()V"));
    (*env)->ExceptionCheck(env);
}

JNIEXPORT void Java_Shapes_throughC(JNIEnv *env, jclass class)
{
    calls_back(env, class);
    (*env)->ExceptionCheck(env);
}
