package wrapper;

import com.absmartly.sdk.Client;
import com.absmartly.sdk.ClientConfig;
import com.absmartly.sdk.DefaultHTTPClientConfig;
import protocol.Params;
import protocol.Refusal;
import protocol.Server;
import protocol.Session;

/** Sets up the SDK's client from a creation request. */
final class Clients {
    private Clients() {}

    static boolean isEndToEnd(Params params) {
        return "e2e".equals(params.text("mode"));
    }

    /** Null when the request names no server. */
    static Client create(Session session, Params params) {
        Params settings = params.at("client");
        ClientConfig config;
        if (isEndToEnd(params)) {
            config = config(Server.setting("ABSMARTLY_E2E_ENDPOINT", null), Server.setting("ABSMARTLY_E2E_API_KEY", null),
                    Server.setting("ABSMARTLY_E2E_APPLICATION", "e2e-tests"),
                    Server.setting("ABSMARTLY_E2E_ENVIRONMENT", "production"));
            if (config.getEndpoint() == null || config.getAPIKey() == null) {
                throw Refusal.unsupported("e2e mode needs ABSMARTLY_E2E_ENDPOINT and ABSMARTLY_E2E_API_KEY");
            }
        } else if (params.has("client")) {
            if (settings.has("agent") || settings.has("applicationVersion")) {
                throw Refusal.unsupported("the SDK's client takes no agent or applicationVersion");
            }
            config = config(settings.text("endpoint"), settings.text("apiKey"), settings.text("application"),
                    settings.text("environment"));
        } else if (params.has("endpoint")) {
            config = config(params.text("endpoint"), "none", "conformance", "test");
        } else {
            return null;
        }
        HttpClients http = new HttpClients(httpConfig(settings));
        session.onStop(http::close);
        return Client.create(config, http);
    }

    private static DefaultHTTPClientConfig httpConfig(Params settings) {
        DefaultHTTPClientConfig config = DefaultHTTPClientConfig.create();
        if (settings.has("retries")) {
            config.setMaxRetries(settings.at("retries").integer());
        }
        if (settings.has("timeout")) {
            // These are all of the SDK's time limits. Neither covers the wait for an answer.
            int timeout = settings.at("timeout").integer();
            config.setConnectTimeout(timeout).setConnectionRequestTimeout(timeout);
        }
        return config;
    }

    private static ClientConfig config(String endpoint, String apiKey, String application, String environment) {
        return ClientConfig.create()
                .setEndpoint(endpoint).setAPIKey(apiKey).setApplication(application).setEnvironment(environment)
                .setContextDataDeserializer(Backend.DESERIALIZER).setContextEventSerializer(EventLogger.SERIALIZER)
                .setExecutor(Runnable::run);
    }
}
