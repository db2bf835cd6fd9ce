package protocol;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;

record Reply(int status, JsonNode body) {
    static Reply of(Object result, List<ObjectNode> events) {
        ObjectNode body = Params.JSON.createObjectNode().putPOJO("result", result);
        body.putArray("events").addAll(events);
        return new Reply(200, body);
    }

    static Reply of(Object result) {
        return of(result, List.of());
    }

    static Reply failure(Throwable thrown, List<ObjectNode> events) {
        Throwable cause = thrown;
        while (cause instanceof ExecutionException && cause.getCause() != null) {
            cause = cause.getCause();
        }
        int status = cause instanceof Refusal refusal ? refusal.status : 400;
        String origin = status == 400 ? cause.getClass().getSimpleName() + ": " : "";
        ObjectNode body = Params.JSON.createObjectNode().put("error", origin + cause.getMessage());
        body.putArray("events").addAll(events);
        if (status == 504) {
            body.put("hung", true);
        } else if (status == 500) {
            body.put("wrapperFault", true);
        }
        return new Reply(status, body);
    }

    /** Guards the wrapper's own code. The SDK's errors reach it only inside an ExecutionException. */
    static Reply safely(Callable<Reply> handler) {
        try {
            return handler.call();
        } catch (Refusal | ExecutionException e) {
            return failure(e, List.of());
        } catch (Exception e) {
            return failure(Refusal.fault(e.toString()), List.of());
        }
    }
}
