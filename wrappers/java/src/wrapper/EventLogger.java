package wrapper;

import com.absmartly.sdk.Context;
import com.absmartly.sdk.ContextEventLogger;
import com.absmartly.sdk.ContextEventSerializer;
import com.absmartly.sdk.DefaultContextEventSerializer;
import com.absmartly.sdk.json.PublishEvent;
import com.fasterxml.jackson.core.JsonProcessingException;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.Locale;
import protocol.Params;
import protocol.Refusal;
import protocol.Session;

/** Hands the SDK's events to the session, written as the SDK would send them. */
record EventLogger(Session session) implements ContextEventLogger {
    static final ContextEventSerializer SERIALIZER = new DefaultContextEventSerializer();

    @Override
    public void handleEvent(Context context, EventType type, Object data) {
        byte[] json = switch (type) {
            case Close -> null;
            case Error -> write(Collections.singletonMap("message", ((Throwable) data).getMessage()));
            case Publish -> SERIALIZER.serialize((PublishEvent) data);
            case Ready, Refresh -> session.echoes() ? write(data) : null;
            default -> write(data);
        };
        session.log(type == EventType.Close ? "finalize" : type.name().toLowerCase(Locale.ROOT),
                json == null ? null : new String(json, StandardCharsets.UTF_8));
    }

    /** The SDK's serializer takes only whole batches. It is a default ObjectMapper too, led by the same annotations. */
    private static byte[] write(Object data) {
        try {
            return Params.JSON.writeValueAsBytes(data);
        } catch (JsonProcessingException e) {
            throw Refusal.fault("cannot write an event: " + e);
        }
    }
}
