package protocol;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** What each route does, apart from HTTP. Time limits are in milliseconds. */
final class Routes {
    static final int CONCURRENCY = 32;

    /** Units of an /assign request share a time limit in groups, as changing threads costs more than a unit does. */
    private static final int UNITS_PER_LIMIT = 256;

    final Map<String, JsonNode> payloads = new ConcurrentHashMap<>();
    private final Map<String, Session> sessions = new ConcurrentHashMap<>();
    private final AtomicLong lastId = new AtomicLong();
    private final Sdk sdk;

    Routes(Sdk sdk) {
        this.sdk = sdk;
    }

    String nextId() {
        return "context-" + lastId.incrementAndGet();
    }

    Reply create(String id, Params params, boolean echo, long limit) throws InterruptedException {
        String[] endpoint = Objects.toString(params.text("endpoint"), "").split("/context_payload/");
        Session session = new Session(echo);
        Reply reply = session.create(sdk, id, params, limit);
        if (reply.status() != 200) {
            session.stop();
            return reply;
        }
        sessions.put(id, session);
        if (endpoint.length == 2) {
            session.onStop(() -> payloads.remove(endpoint[1]));
        }
        return reply;
    }

    Reply act(String id, String action, Params params, long limit) throws InterruptedException {
        return found(sessions.get(id), "context").act(action, params, limit);
    }

    Reply delete(String id) {
        found(sessions.remove(id), "context").stop();
        return Reply.of(null);
    }

    Reply diagnostic(Params params, long limit) throws ExecutionException, InterruptedException {
        return Reply.of(Call.within(limit, () -> sdk.diagnostic(String.valueOf(params.text("operation")), params)));
    }

    Reply batch(Params params, long limit) throws ExecutionException, InterruptedException {
        List<List<Params>> scenarios = params.at("scenarios").list(steps -> steps.list(step -> step));
        Object[] results = new Object[scenarios.size()];
        AtomicInteger next = new AtomicInteger();
        Callable<Void> lane = () -> {
            for (int index = next.getAndIncrement(); index < results.length; index = next.getAndIncrement()) {
                results[index] = scenario(scenarios.get(index), params.flag("echo", true), limit);
            }
            return null;
        };
        int lanes = Math.min(CONCURRENCY, results.length);
        for (Future<Void> finished : Call.THREADS.invokeAll(Collections.nCopies(lanes, lane))) {
            finished.get();
        }
        return Reply.of(results);
    }

    private List<ObjectNode> scenario(List<Params> steps, boolean echo, long limit) {
        List<ObjectNode> replies = new ArrayList<>();
        List<String> ids = new ArrayList<>();
        for (Params step : steps) {
            String action = step.at("action").node().asText();
            boolean creates = "create".equals(action);
            if (creates) {
                ids.add(nextId());
            }
            String latest = ids.isEmpty() ? "" : ids.get(ids.size() - 1);
            Reply reply = Reply.safely(() -> switch (action) {
                case "create" -> create(latest, step.at("params"), echo, limit);
                case "diagnostic" -> diagnostic(step.at("params"), limit);
                default -> act(latest, action, step.at("params"), limit);
            });
            replies.add(((ObjectNode) reply.body()).put("status", reply.status()));
            if (reply.status() != 200 && (reply.status() != 400 || creates)) {
                break;
            }
        }
        ids.stream().filter(sessions::containsKey).forEach(this::delete);
        return replies;
    }

    Reply assign(Params params, long limit) throws ExecutionException, InterruptedException {
        List<String> units = params.at("units").list(Params::unitId);
        Sdk.Assigner assigner = Call.within(limit, () -> sdk.assigner(params));
        List<int[]> rows = new ArrayList<>(units.size());
        for (int first = 0; first < units.size(); first += UNITS_PER_LIMIT) {
            List<String> group = units.subList(first, Math.min(first + UNITS_PER_LIMIT, units.size()));
            rows.addAll(Call.within(limit, () -> group.stream().map(uid -> rowOrNull(assigner, uid)).toList()));
        }
        return Reply.of(rows);
    }

    private static int[] rowOrNull(Sdk.Assigner assigner, String uid) {
        try {
            return assigner.peek(uid);
        } catch (Exception | StackOverflowError raised) {
            return null;
        }
    }

    static <T> T found(T value, String what) {
        if (value == null) {
            throw Refusal.notFound(what);
        }
        return value;
    }
}
