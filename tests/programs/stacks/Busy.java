/** Computes for as many milliseconds as the argument says. */
public class Busy {
    static long collatz(long n) {
        long steps = 0;
        for (; n != 1; steps++)
            n = n % 2 == 0 ? n / 2 : 3 * n + 1;
        return steps;
    }

    static long search(long limit) {
        long longest = 0;
        for (long n = 1; n < limit; n++)
            longest = Math.max(longest, collatz(n));
        return longest;
    }

    public static void main(String[] arguments) {
        long end = System.currentTimeMillis() + Long.parseLong(arguments[0]);
        System.out.println(search(10000));
        while (System.currentTimeMillis() < end && search(10000) > 0) {
        }
    }
}
