package protocol;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutionException;

/** The wrapper protocol over the JDK's HTTP server. */
public final class Server {
    private final Sdk sdk;
    private final Routes routes;

    private Server(Sdk sdk) {
        this.sdk = sdk;
        this.routes = new Routes(sdk);
    }

    /** Starts to answer, and returns the URL. */
    public static String start(Sdk sdk) throws IOException {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        System.setProperty("sun.net.httpserver.idleInterval", "3600");
        System.setProperty("sun.net.httpserver.maxIdleConnections", "4096");
        String host = setting("HOST", "127.0.0.1"); // NOPMD: the protocol names this address
        HttpServer http = HttpServer.create(new InetSocketAddress(host, Integer.parseInt(setting("PORT", "0"))), 1024);
        http.setExecutor(Call.THREADS);
        http.createContext("/", new Server(sdk)::handle);
        http.start();
        return "http://" + (host.contains(":") ? "[" + host + "]" : host) + ":" + http.getAddress().getPort();
    }

    /** An environment variable. Compose passes one that is not set as empty. */
    public static String setting(String name, String fallback) {
        String value = System.getenv(name);
        return value == null || value.isEmpty() ? fallback : value;
    }

    private void handle(HttpExchange exchange) throws IOException {
        try (exchange) {
            Reply reply = Reply.safely(() -> route(exchange));
            byte[] body = Params.JSON.writeValueAsBytes(reply.body());
            exchange.getResponseHeaders().set("Content-Type", "application/json");
            exchange.sendResponseHeaders(reply.status(), body.length);
            try (OutputStream out = exchange.getResponseBody()) {
                out.write(body);
            }
        }
    }

    private Reply route(HttpExchange exchange) throws IOException, ExecutionException, InterruptedException {
        JsonNode body = Params.JSON.readTree(exchange.getRequestBody().readAllBytes());
        if (!body.isObject() && !body.isMissingNode() && !body.isNull()) {
            throw Refusal.fault("malformed request: the body is not an object");
        }
        Params params = new Params(body);
        long limit = Long.parseLong(Objects.toString(exchange.getRequestHeaders().getFirst("X-Call-Timeout"), "5000"));
        String[] path = exchange.getRequestURI().getPath().substring(1).split("/", 3);
        String id = path.length > 1 ? path[1] : "";
        String action = path.length > 2 ? path[2] : "";
        String shape = path[0] + List.of("", "/ID", "/ID/ACTION").get(path.length - 1);
        return switch (exchange.getRequestMethod() + " " + shape) {
            case "GET health" -> new Reply(200, Params.JSON.createObjectNode()
                    .put("status", "healthy").put("sdk", sdk.name()).put("sdkVersion", sdk.version()));
            case "GET capabilities" -> new Reply(200, capabilities());
            case "PUT context_payload/ID" -> {
                routes.payloads.put(id, body.path("data"));
                yield Reply.of(null);
            }
            case "GET context_payload/ID", "GET context_payload/ID/ACTION" -> new Reply(200,
                    Routes.found(List.of("", "context").contains(action) ? routes.payloads.get(id) : null, "payload"));
            case "POST context" -> routes.create(routes.nextId(), params, true, limit);
            case "GET context/ID/ACTION", "POST context/ID/ACTION" -> routes.act(id, action, params, limit);
            case "DELETE context/ID" -> routes.delete(id);
            case "POST diagnostic" -> routes.diagnostic(params, limit);
            case "POST batch" -> routes.batch(params, limit);
            case "POST assign" -> routes.assign(params, limit);
            default -> throw Refusal.notFound("route");
        };
    }

    private ObjectNode capabilities() {
        ObjectNode flags = Params.JSON.createObjectNode().put("concurrency", Routes.CONCURRENCY);
        List.of("batch", "assign", "overlap", "backgroundEvents").forEach(flag -> flags.put(flag, true));
        sdk.capabilities().forEach(flag -> flags.put(flag, true));
        return flags;
    }
}
