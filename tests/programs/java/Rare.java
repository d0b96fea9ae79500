// Spins in frames that most programs seldom have: Rare MILLISECONDS.
public class Rare {
    static long nanoseconds;
    static volatile Object sink;

    static long spin(long seed) {
        for (long end = System.nanoTime() + nanoseconds; System.nanoTime() < end;) seed *= 31;
        return seed;
    }

    static long deep(int depth) { return depth == 0 ? spin(1) : deep(depth - 1) + 1; }

    // invalidated() is compiled while Base has no subclass, and is running when one is loaded.
    static class Base { long value() { return 1; } }
    static class Late extends Base { long value() { return 2; } }

    static long apartLoads(boolean loads) throws Exception {
        if (loads) sink = Class.forName("Rare$Late").getDeclaredConstructor().newInstance();
        return spin(2);
    }

    static long invalidated(Base base, boolean loads) throws Exception {
        return apartLoads(loads) + base.value(); // the invalidated call
    }

    static void allocates() {
        for (long end = System.nanoTime() + nanoseconds; System.nanoTime() < end;)
            sink = new long[1000];
    }

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < 30000; i++) invalidated(new Base(), false);
        nanoseconds = Long.parseLong(arguments[0]) * 1000000;
        invalidated(new Base(), true);
        allocates();
        for (int i = 0; i < 3; i++) deep(2500);
    }
}
