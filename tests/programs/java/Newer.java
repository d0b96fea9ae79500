// Spins in frames that JVMs have from 21 on: Newer MILLISECONDS. It is built by the JDK that runs it.
import java.lang.foreign.*;
import java.lang.invoke.MethodHandles;

public class Newer {
    static long nanoseconds;
    static volatile long sink;

    static void spin() { for (int i = 0; i < 20000; i++) sink += i; }

    static void apartYields(int depth) {
        if (depth > 0) apartYields(depth - 1);
        else { Thread.yield(); spin(); }
    }

    static class Virtual implements Runnable {
        public void run() {
            for (long end = System.nanoTime() + nanoseconds; System.nanoTime() < end;) apartYields(40);
        }
    }

    static int compares(MemorySegment left, MemorySegment right) { spin(); return 0; }

    static void sorts() throws Throwable {
        Linker linker = Linker.nativeLinker();
        var pointer = ValueLayout.ADDRESS;
        var size = ValueLayout.JAVA_LONG;
        var qsort = linker.downcallHandle(linker.defaultLookup().find("qsort").get(),
                                          FunctionDescriptor.ofVoid(pointer, size, size, pointer));
        var type = FunctionDescriptor.of(ValueLayout.JAVA_INT, pointer, pointer);
        var compares = MethodHandles.lookup().findStatic(Newer.class, "compares", type.toMethodType());
        MemorySegment stub = linker.upcallStub(compares, type, Arena.global());
        for (long end = System.nanoTime() + nanoseconds; System.nanoTime() < end;)
            qsort.invokeExact(Arena.global().allocate(400), 100L, 4L, stub);
    }

    public static void main(String[] arguments) throws Throwable {
        nanoseconds = Long.parseLong(arguments[0]) * 1000000;
        Thread.ofVirtual().start(new Virtual()).join();
        sorts();
    }
}
