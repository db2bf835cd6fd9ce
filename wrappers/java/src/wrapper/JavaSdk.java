package wrapper;

import com.absmartly.sdk.ABSmartly;
import com.absmartly.sdk.ABSmartlyConfig;
import com.absmartly.sdk.AudienceDeserializer;
import com.absmartly.sdk.ContextConfig;
import com.absmartly.sdk.DefaultAudienceDeserializer;
import com.absmartly.sdk.DefaultVariableParser;
import com.absmartly.sdk.VariableParser;
import com.absmartly.sdk.json.ContextData;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import protocol.Params;
import protocol.Sdk;
import protocol.Session;

/** Creates the SDK's contexts, which share the parts that are slow to make. */
final class JavaSdk implements Sdk {
    private static final long NEVER = Long.MAX_VALUE;

    private final VariableParser variableParser = new DefaultVariableParser();
    private final AudienceDeserializer audienceDeserializer = new DefaultAudienceDeserializer();
    private final ScheduledExecutorService noTimers = newScheduler();

    JavaSdk() {
        noTimers.shutdown(); // so that a delay that never comes keeps no thread or context alive
    }

    @Override
    public String name() {
        return "java";
    }

    /** The SDK records its version only in the name of its jar. */
    @Override
    public String version() {
        String origin = ABSmartly.class.getProtectionDomain().getCodeSource().getLocation().getPath();
        Matcher jar = Pattern.compile("/core-api-(\\d[^/]*)\\.jar$").matcher(origin);
        return jar.find() ? jar.group(1) : null;
    }

    @Override
    public List<String> capabilities() {
        List<String> flags = new ArrayList<>(List.of("getUnits", "getAttributes", "bulkSetters", "variableKeysMap",
                "isFinalizing", "publishFail", "diagnostics", "murmur3", "collector", "clientRetries", "clientTimeout",
                "timers", "dataRefresh", "asyncCreation", "contextData", "ready", "loggerChoice", "logs", "preset"));
        if (Actions.method("getCustomFieldKeys").isPresent()) {
            flags.add("globalCustomFieldKeys");
        }
        return flags;
    }

    @Override
    public Context create(Session session, Params params) throws IOException {
        long publishDelay = params.at("options").number("publishDelay", -1);
        long refreshPeriod = params.at("options").number("refreshPeriod", 0);
        String place = Objects.requireNonNullElse(params.at("options").text("logger"), "sdk");
        EventLogger logger = new EventLogger(session);
        ContextConfig config = withPreset(params.at("preset"))
                .setPublishDelay(publishDelay < 0 ? NEVER : publishDelay)
                .setRefreshInterval(refreshPeriod)
                .setEventLogger("context".equals(place) ? logger : null);
        if (params.has("units")) {
            config.setUnits(params.at("units").map(Params::unitId));
        }
        if (Clients.isEndToEnd(params) && params.has("attributes")) {
            config.setAttributes(params.at("attributes").map(Params::value));
        }
        ScheduledExecutorService scheduler = noTimers;
        if (publishDelay >= 0 || refreshPeriod > 0) {
            scheduler = newScheduler();
            session.onStop(scheduler::shutdownNow);
        }
        Backend backend = new Backend(session, params);
        ABSmartly sdk = ABSmartly.create(sharedParts(scheduler)
                .setContextEventLogger("sdk".equals(place) ? logger : null)
                .setContextDataProvider(backend).setContextEventHandler(backend));
        return new Actions(backend.hasDataAtHand()
                ? sdk.createContextWith(config, Backend.parse(params.at("data")))
                : sdk.createContext(config), backend);
    }

    private static ContextConfig withPreset(Params preset) {
        ContextConfig config = ContextConfig.create();
        if (preset.has("attributes")) {
            config.setAttributes(preset.at("attributes").map(Params::value));
        }
        if (preset.has("overrides")) {
            config.setOverrides(preset.at("overrides").map(Params::integer));
        }
        if (preset.has("customAssignments")) {
            config.setCustomAssignments(preset.at("customAssignments").map(Params::integer));
        }
        return config;
    }

    @Override
    public Object diagnostic(String operation, Params params) throws Exception {
        return Diagnostics.run(operation, params);
    }

    @Override
    public Assigner assigner(Params params) throws IOException {
        String unitType = params.text("unitType");
        List<String> experiments = params.at("experiments").list(Params::text);
        ContextData data = Backend.parse(params.at("data"));
        // The SDK insists on a provider and a publisher, though peeking calls neither.
        ABSmartly sdk = ABSmartly.create(sharedParts(noTimers)
                .setContextDataProvider(() -> null).setContextEventHandler((context, batch) -> null));
        return uid -> HashBuffer.isolate(Collections.singleton(uid), () -> {
            var context = sdk.createContextWith(ContextConfig.create().setUnit(unitType, uid), data);
            int[] variants = new int[experiments.size()];
            for (int index = 0; index < variants.length; index++) {
                variants[index] = context.peekTreatment(experiments.get(index));
            }
            return variants;
        });
    }

    private ABSmartlyConfig sharedParts(ScheduledExecutorService scheduler) {
        return ABSmartlyConfig.create()
                .setVariableParser(variableParser).setAudienceDeserializer(audienceDeserializer).setScheduler(scheduler);
    }

    private static ScheduledExecutorService newScheduler() {
        return new ScheduledThreadPoolExecutor(1, new ThreadPoolExecutor.DiscardPolicy());
    }
}
