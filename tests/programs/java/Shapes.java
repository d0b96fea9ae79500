// Calls spin() in each way that gives a JVM another kind of frame: Shapes MILLISECONDS ROUNDS.
// The tests have it interpret each method named interpreted*, and inline all but those and apart*.
import java.util.function.LongUnaryOperator;

public class Shapes {
    static long nanoseconds;
    static volatile long sink;

    static native void throughC();

    static long spin(long seed) {
        for (long end = System.nanoTime() + nanoseconds; System.nanoTime() < end;)
            for (long i = 0; i < 20000; i++) seed = seed * 31 + (seed >>> 7); // the hot line
        return seed;
    }

    static long inner(long seed) { return spin(seed) + 1; } // inner's call
    static long outer(long seed) { return inner(seed) + 1; } // outer's call
    static long apartInlines(long seed) { return outer(seed) + 1; }

    static long interpreted(long seed) {
        seed += 1;
        return apartInlines(seed); // the interpreted call
    }

    static long recurses(int depth) { return depth == 0 ? spin(1) : recurses(depth - 1) + 1; }
    static void calledBack() { sink = spin(2); }
    static long größe_日本_𠀋() { return spin(3); }

    // These are so short that most samples find a frame half built, or a call on its way.
    interface Step { long apart(long value); }
    static class One implements Step { public long apart(long value) { return apartLeaf(value); } }
    static class Two implements Step { public long apart(long value) { return interpretedLeaf(value); } }
    static class Three implements Step { public long apart(long value) { return value + 3; } }
    static final Step[] STEPS = {new One(), new Two(), new Three()};

    static long apartLeaf(long value) { return value + 1; }
    static long interpretedLeaf(long value) { return apartLeaf(value); }

    static long apartDispatches(long value) {
        for (int i = 0; i < 300; i++) value = STEPS[i % 3].apart(value);
        return value;
    }

    static void interpretedHurries() {
        for (long end = System.nanoTime() + 4 * nanoseconds; System.nanoTime() < end;)
            sink = apartDispatches(sink);
    }

    static final byte[] BYTES = new byte[1 << 20];

    static void apartCopies() { System.arraycopy(BYTES, 0, BYTES, 1 << 19, 1 << 19); }

    static void copies() {
        for (long end = System.nanoTime() + nanoseconds; System.nanoTime() < end;) apartCopies();
    }

    static void sleeps() throws InterruptedException { Thread.sleep(nanoseconds / 1000000); }

    static void round() throws Exception {
        sink = interpreted(0);
        sink = recurses(300);
        throughC();
        sink = größe_日本_𠀋();
        LongUnaryOperator lambda = seed -> spin(seed);
        sink = lambda.applyAsLong(4);
        interpretedHurries();
        copies();
        sleeps();
        Thread thread = new Worker();
        thread.start();
        thread.join();
    }

    static class Worker extends Thread {
        public void run() { sink = spin(5); }
    }

    public static void main(String[] arguments) throws Exception {
        System.loadLibrary("shapes");
        for (int i = 0; i < 300; i++) sink = interpreted(0) + apartDispatches(0);
        System.out.println("ready");
        nanoseconds = Long.parseLong(arguments[0]) * 1000000;
        for (int i = 0; i < Integer.parseInt(arguments[1]); i++) round();
    }
}
