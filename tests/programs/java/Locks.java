// Four threads queue at each of two locks that are held across a sleep, beside an idle pool.
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;

public class Locks {
    static final ReentrantLock LOCK = new ReentrantLock();

    static void naps() {
        try {
            Thread.sleep(20);
        } catch (InterruptedException interrupted) {
            throw new IllegalStateException(interrupted);
        }
    }

    static void takesMonitor() {
        synchronized (Locks.class) {
            naps();
        }
    }

    static void takesLock() {
        LOCK.lock();
        naps();
        LOCK.unlock();
    }

    static ExecutorService run(Runnable task, int times) {
        ExecutorService pool = Executors.newFixedThreadPool(4);
        for (int i = 0; i < times; i++)
            pool.execute(task);
        return pool;
    }

    public static void main(String[] arguments) throws InterruptedException {
        ExecutorService idle = run(() -> {}, 4);
        ExecutorService[] pools = {run(Locks::takesMonitor, 20), run(Locks::takesLock, 20), idle};
        for (ExecutorService pool : pools) {
            pool.shutdown();
            pool.awaitTermination(1, TimeUnit.MINUTES);
        }
    }
}
