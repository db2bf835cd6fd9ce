package wrapper;

import com.absmartly.sdk.Client;
import com.absmartly.sdk.Context;
import com.absmartly.sdk.ContextDataProvider;
import com.absmartly.sdk.ContextEventHandler;
import com.absmartly.sdk.DefaultContextDataDeserializer;
import com.absmartly.sdk.DefaultContextDataProvider;
import com.absmartly.sdk.DefaultContextEventHandler;
import com.absmartly.sdk.json.ContextData;
import com.absmartly.sdk.json.PublishEvent;
import java.io.IOException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java8.util.concurrent.CompletableFuture;
import protocol.Call;
import protocol.Params;
import protocol.Refusal;
import protocol.Session;

/** A context's data provider and publisher. It hands on to the SDK's own where the request names a server. */
final class Backend implements ContextDataProvider, ContextEventHandler {
    static final DefaultContextDataDeserializer DESERIALIZER = new DefaultContextDataDeserializer();

    private final Session session;
    private final Client client;
    private final boolean clientPublishes;
    private final boolean failLoad;
    private final AtomicLong throttle;
    private final AtomicBoolean failPublish = new AtomicBoolean();
    private volatile Params data;

    Backend(Session session, Params params) {
        this.session = session;
        client = Clients.create(session, params);
        clientPublishes = params.has("client") || Clients.isEndToEnd(params);
        failLoad = params.flag("failLoad", false);
        throttle = new AtomicLong(params.at("options").number("payloadThrottle", 0));
        serve(params.at("data"));
        if (client == null && data == null && !failLoad) {
            throw Refusal.fault("a context needs data, endpoint, failLoad, client or mode");
        }
    }

    static ContextData parse(Params data) throws IOException {
        byte[] json = data.bytes();
        ContextData parsed = DESERIALIZER.deserialize(json, 0, json.length);
        if (parsed == null) {
            // The SDK only logs why it rejects data. The same read throws that exception.
            Params.JSON.readValue(json, ContextData.class);
        }
        return parsed;
    }

    boolean hasDataAtHand() {
        return data != null && !failLoad && throttle.get() <= 0;
    }

    void serve(Params newData) {
        if (!newData.node().isMissingNode()) {
            data = newData;
        }
    }

    void failNextPublish() {
        if (clientPublishes) {
            throw Refusal.unsupported("this context publishes through the SDK's own client");
        }
        failPublish.set(true);
    }

    @Override
    public CompletableFuture<ContextData> getContextData() {
        long delay = throttle.getAndSet(0);
        if (delay <= 0) {
            return relay(fetch());
        }
        Executor later = java.util.concurrent.CompletableFuture.delayedExecutor(delay, TimeUnit.MILLISECONDS);
        return relay(CompletableFuture.runAsync(() -> {}, later).thenCompose(elapsed -> fetch()));
    }

    private CompletableFuture<ContextData> fetch() {
        if (session.isStopped()) {
            return new CompletableFuture<>();
        }
        if (failLoad) {
            return CompletableFuture.failedFuture(new Exception("Context load failed"));
        }
        try {
            return client == null
                    ? CompletableFuture.completedFuture(parse(data))
                    : new DefaultContextDataProvider(client).getContextData();
        } catch (IOException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    @Override
    public CompletableFuture<Void> publish(Context context, PublishEvent batch) {
        if (session.isStopped()) {
            return new CompletableFuture<>();
        }
        if (clientPublishes) {
            return relay(new DefaultContextEventHandler(client).publish(context, batch));
        }
        return relay(failPublish.getAndSet(false)
                ? CompletableFuture.failedFuture(new Exception("Publish failed"))
                : CompletableFuture.completedFuture(null));
    }

    /** Runs all of the SDK's callbacks on the thread that completes the future, where their cause is known. */
    private static <T> CompletableFuture<T> relay(CompletableFuture<T> source) {
        CompletableFuture<T> relayed = new CompletableFuture<>() {
            @Override
            public Executor defaultExecutor() {
                return Runnable::run;
            }
        };
        var done = new java.util.concurrent.CompletableFuture<Runnable>();
        source.whenComplete((value, error) ->
                done.complete(error == null ? () -> relayed.complete(value) : () -> relayed.completeExceptionally(error)));
        Call.settle(done, () -> done.join().run());
        return relayed;
    }
}
