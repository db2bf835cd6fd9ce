package wrapper;

import com.absmartly.sdk.DefaultHTTPClient;
import com.absmartly.sdk.DefaultHTTPClientConfig;
import com.absmartly.sdk.HTTPClient;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.Function;
import java8.util.concurrent.CompletableFuture;

/**
 * Lends each request of one context an idle HTTP client of the SDK's. They are too slow to make for each context, and a
 * single one has 20 connections to a host, which held requests would use up.
 */
final class HttpClients implements HTTPClient {
    private static final Map<List<?>, Deque<DefaultHTTPClient>> IDLE_BY_SETTINGS = new ConcurrentHashMap<>();

    private final DefaultHTTPClientConfig config;
    private final Deque<DefaultHTTPClient> idle;
    private final Set<DefaultHTTPClient> busy = ConcurrentHashMap.newKeySet();

    HttpClients(DefaultHTTPClientConfig config) {
        this.config = config;
        List<?> settings = List.of(config.getMaxRetries(), config.getConnectTimeout(), config.getConnectionRequestTimeout());
        idle = IDLE_BY_SETTINGS.computeIfAbsent(settings, key -> new ConcurrentLinkedDeque<>());
    }

    /** Makes the first client while the wrapper starts, since it has the TLS classes to load. */
    static void prepare() {
        HttpClients first = new HttpClients(DefaultHTTPClientConfig.create());
        new Thread(() -> first.idle.push(DefaultHTTPClient.create(first.config))).start();
    }

    @Override
    public CompletableFuture<Response> get(String url, Map<String, String> query, Map<String, String> headers) {
        return lend(client -> client.get(url, query, headers));
    }

    @Override
    public CompletableFuture<Response> put(String url, Map<String, String> query, Map<String, String> headers, byte[] body) {
        return lend(client -> client.put(url, query, headers, body));
    }

    @Override
    public CompletableFuture<Response> post(String url, Map<String, String> query, Map<String, String> headers, byte[] body) {
        return lend(client -> client.post(url, query, headers, body));
    }

    /** Ends the requests in flight, without waiting for that. */
    @Override
    public void close() {
        for (DefaultHTTPClient client : busy) {
            if (busy.remove(client)) {
                new Thread(client::close).start();
            }
        }
    }

    private CompletableFuture<Response> lend(Function<HTTPClient, CompletableFuture<Response>> request) {
        DefaultHTTPClient spare = idle.poll();
        DefaultHTTPClient client = spare == null ? DefaultHTTPClient.create(config) : spare;
        busy.add(client);
        return request.apply(client).whenComplete((response, error) -> {
            if (busy.remove(client)) {
                idle.push(client);
            }
        });
    }
}
