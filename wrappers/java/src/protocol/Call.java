package protocol;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** One call into the SDK, with the fetches and publishes that it set off. */
public final class Call {
    /** Unbounded, so that calls that hang starve no others. */
    static final ExecutorService THREADS = Executors.newCachedThreadPool();

    private static final ThreadLocal<Call> CURRENT = new ThreadLocal<>();

    private final Session session;
    final List<ObjectNode> events = new CopyOnWriteArrayList<>();
    volatile boolean background;
    private final CompletableFuture<Void> returned = new CompletableFuture<>();
    private final List<Future<?>> settling = new ArrayList<>();

    Call(Session session) {
        this.session = session;
    }

    /** Gives up on work after the time limit, leaving its thread behind. */
    static <T> T within(long millis, Callable<T> work) throws ExecutionException, InterruptedException {
        Future<T> outcome = THREADS.submit(work);
        try {
            return outcome.get(millis, TimeUnit.MILLISECONDS);
        } catch (TimeoutException e) {
            outcome.cancel(true);
            throw Refusal.hung();
        }
    }

    /** Carries on the current call in a thread that has no thread-local state yet. */
    public static <T> T onNewThread(Callable<T> work) throws ExecutionException, InterruptedException {
        Call call = current();
        FutureTask<T> task = new FutureTask<>(call == null ? work : () -> call.own(work));
        new Thread(task).start();
        return task.get();
    }

    /**
     * Runs finish, which completes one of the SDK's futures, once source is done. When a call set it off, that call has
     * returned by then and owns the events, so that a quick source and a slow one give the same reply.
     */
    public static void settle(CompletableFuture<?> source, Runnable finish) {
        Call call = current();
        if (call == null) {
            source.whenComplete((value, error) -> finish.run());
        } else {
            call.settling.add(CompletableFuture.allOf(call.returned, source).handle((value, error) -> call.own(finish)));
        }
    }

    /** The session whose call this thread is working for. */
    public static Optional<Session> currentSession() {
        return Optional.ofNullable(current()).map(call -> call.session);
    }

    static Call current() {
        return CURRENT.get();
    }

    /** Runs work with this thread's events counted as the call's. */
    <T> T own(Callable<T> work) throws Exception {
        CURRENT.set(this);
        try {
            return work.call();
        } finally {
            CURRENT.remove();
        }
    }

    private Void own(Runnable work) {
        Call outer = current();
        CURRENT.set(this);
        try {
            work.run();
            return null;
        } finally {
            CURRENT.set(outer);
        }
    }

    /** Lets the call's fetches and publishes finish, now that the SDK has returned. */
    void release(boolean inBackground) {
        background = inBackground;
        returned.complete(null);
    }

    /** Waits until the SDK's callbacks have run, since they log after they complete the call's future. */
    void join() throws ExecutionException, InterruptedException {
        for (Future<?> settled : settling) {
            settled.get();
        }
    }
}
