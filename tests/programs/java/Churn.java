// Loads classes that differ only in name, runs each until it is compiled, and unloads it, so that
// the next takes its memory: Churn MILLISECONDS CLASSES. Prints when each ran.
import java.nio.charset.StandardCharsets;

public class Churn extends ClassLoader {
    public static class Made0000 implements Runnable {
        static long seed;

        static void step() { for (int i = 0; i < 1000; i++) seed = seed * 31 + (seed >>> 7); }
        public void run() { step(); }
    }

    static void runOne(String template, String name, long nanoseconds) throws Exception {
        byte[] bytes = template.replace("Made0000", name).getBytes(StandardCharsets.ISO_8859_1);
        Class<?> made = new Churn().defineClass(null, bytes, 0, bytes.length);
        long start = System.nanoTime();
        Runnable runnable = (Runnable)made.getConstructor().newInstance();
        while (System.nanoTime() < start + nanoseconds) runnable.run();
        System.out.println(name + " " + start + " " + System.nanoTime());
    }

    public static void main(String[] arguments) throws Exception {
        byte[] bytes = Churn.class.getResourceAsStream("Churn$Made0000.class").readAllBytes();
        String template = new String(bytes, StandardCharsets.ISO_8859_1);
        for (int i = 0; i < Integer.parseInt(arguments[1]); i++) {
            long milliseconds = 1 + Long.parseLong(arguments[0]) * (i % 4) / 3;
            runOne(template, "Made" + (1000 + i), milliseconds * 1000000);
            System.gc();
        }
    }
}
