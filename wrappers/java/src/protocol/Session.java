package protocol;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** Runs the actions of one context, and sorts its events into replies and the background queue. */
public final class Session {
    private final boolean echo;
    private final BlockingQueue<ObjectNode> queue = new LinkedBlockingQueue<>();
    private final Map<String, Callable<?>> handles = new ConcurrentHashMap<>();
    private final CompletableFuture<Void> stopped = new CompletableFuture<>();
    private volatile Sdk.Context context;
    private volatile boolean stuck;
    private volatile boolean takesLogs;

    Session(boolean echo) {
        this.echo = echo;
    }

    /** Whether ready and refresh events carry their data. */
    public boolean echoes() {
        return echo;
    }

    /** Whether the context has been deleted, after which it must send nothing. */
    public boolean isStopped() {
        return stopped.isDone();
    }

    /** Adds a clean-up for when the context is deleted. It must not block. */
    public void onStop(Runnable cleanUp) {
        stopped.thenRun(cleanUp);
    }

    /** Records an event, with its JSON text or null, for the call that caused it or else for the events action. */
    public void log(String type, String data) {
        ObjectNode event = Params.JSON.createObjectNode().put("type", type);
        if (data != null) {
            event.putRawValue("data", new RawValue(data));
        }
        Call call = Call.current();
        (call == null || call.background ? queue : call.events).add(event);
    }

    /** Records a line of the SDK's own log, if the context asked for those. */
    public void logLine(String line) {
        if (takesLogs) {
            log("log", Params.JSON.createObjectNode().put("message", line).toString());
        }
    }

    void stop() {
        stopped.complete(null);
    }

    Reply create(Sdk sdk, String id, Params params, long limit) throws InterruptedException {
        return run(limit, () -> {
            Call call = Call.current();
            boolean wait = params.flag("wait", true) && params.at("options").number("payloadThrottle", 0) <= 0;
            takesLogs = params.at("options").flag("logs", false);
            context = sdk.create(this, params);
            if (wait) {
                call.release(false);
                call.join();
            }
            Object state = Map.of("contextId", id, "ready", context.act("isReady", params),
                    "failed", context.act("isFailed", params), "finalized", context.act("isFinalized", params));
            call.release(true);
            return state;
        });
    }

    Reply act(String action, Params params, long limit) throws InterruptedException {
        if (stuck) {
            throw Refusal.hung();
        }
        if ("events".equals(action)) {
            return Reply.of(null, backgroundEvents(params.number("count", 0), params.number("within", 3000)));
        }
        String handle = params.at("handle").node().asText();
        return run(limit, () -> switch (action) {
            // A blocking form runs outside of the call, whose fetches and publishes are held until it has returned.
            case "publish", "refresh", "finalize" -> params.flag("blocking", false)
                    ? Call.within(limit, () -> context.act(action, params))
                    : begin(action, params, false).call();
            case "publishAsync", "refreshAsync", "finalizeAsync" -> {
                handles.put(handle, begin(action.replace("Async", ""), params, true));
                yield null;
            }
            case "await" -> handles.getOrDefault(handle, () -> {
                throw Refusal.fault("no call was begun with the handle " + handle);
            }).call();
            default -> context.act(action, params);
        });
    }

    private Callable<?> begin(String action, Params params, boolean inBackground) throws Exception {
        Call call = Call.current();
        Future<?> outcome = context.begin(action, params);
        call.release(inBackground);
        return () -> {
            call.join();
            return outcome.get();
        };
    }

    private Reply run(long limit, Callable<Object> work) throws InterruptedException {
        Call call = new Call(this);
        try {
            return Reply.of(Call.within(limit, () -> call.own(work)), call.events);
        } catch (ExecutionException e) {
            return Reply.failure(e, call.events);
        } catch (Refusal hung) {
            stuck = true;
            return Reply.failure(hung, List.of());
        }
    }

    private List<ObjectNode> backgroundEvents(long count, long within) throws InterruptedException {
        List<ObjectNode> events = new ArrayList<>();
        if (count <= 0) {
            queue.drainTo(events);
        }
        long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(within);
        while (events.size() < count) {
            ObjectNode event = queue.poll(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
            if (event == null) {
                break;
            }
            events.add(event);
        }
        return events;
    }
}
