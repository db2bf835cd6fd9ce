package wrapper;

import com.absmartly.sdk.Context;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Optional;
import java.util.TreeSet;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import protocol.Params;
import protocol.Refusal;
import protocol.Sdk;

/** The action table. */
record Actions(Context context, Backend backend) implements Sdk.Context {
    @Override
    public Object act(String action, Params p) throws Exception {
        return HashBuffer.isolate(context.getUnits().values(), () -> switch (action) {
            case "getUnit" -> context.getUnit(p.text("unitType"));
            case "getUnits" -> context.getUnits();
            case "getAttribute" -> context.getAttribute(p.text("name"));
            case "getAttributes" -> context.getAttributes();
            case "treatment" -> context.getTreatment(p.text("experimentName"));
            case "peek" -> context.peekTreatment(p.text("experimentName"));
            case "variableValue" -> context.getVariableValue(p.text("key"), p.at("defaultValue").value());
            case "peekVariableValue" -> context.peekVariableValue(p.text("key"), p.at("defaultValue").value());
            case "variableKeys" -> new TreeSet<>(context.getVariableKeys().keySet());
            case "variableKeysMap" -> context.getVariableKeys();
            case "customFieldValue" -> byName("getCustomFieldValue", p.text("experimentName"), p.text("fieldName"));
            case "customFieldValueType" -> byName("getCustomFieldValueType", p.text("experimentName"), p.text("fieldName"));
            case "customFieldKeys", "globalCustomFieldKeys" -> byName("getCustomFieldKeys");
            case "experiments" -> context.getExperiments();
            case "contextData" -> context.getData();
            case "ready" -> context.equals(context.waitUntilReadyAsync().get());
            case "pending" -> context.getPendingCount();
            case "isReady" -> context.isReady();
            case "isFailed" -> context.isFailed();
            case "isFinalized" -> context.isClosed();
            case "isFinalizing" -> context.isClosing();
            case "mergeConfig", "readyError", "abort" -> throw Refusal.unsupported("the SDK has no method for " + action);
            default -> change(action, p);
        });
    }

    private Void change(String action, Params p) {
        switch (action) {
            case "setUnit" -> context.setUnit(p.text("unitType"), p.at("uid").unitId());
            case "attribute" -> context.setAttribute(p.text("name"), p.at("value").value());
            case "override", "setOverride" -> context.setOverride(p.text("experimentName"), p.at("variant").integer());
            case "customAssignment", "setCustomAssignment" ->
                    context.setCustomAssignment(p.text("experimentName"), p.at("variant").integer());
            case "setUnits" -> context.setUnits(p.at("values").map(Params::unitId));
            case "setAttributes" -> context.setAttributes(p.at("values").map(Params::value));
            case "setOverrides" -> context.setOverrides(p.at("values").map(Params::integer));
            case "setCustomAssignments" -> context.setCustomAssignments(p.at("values").map(Params::integer));
            case "track" -> context.track(p.text("goalName"), p.at("properties").map(Params::value));
            case "publish" -> context.publish();
            case "refresh" -> {
                backend.serve(p.at("newData"));
                context.refresh();
            }
            case "finalize" -> context.close();
            case "publishFail" -> backend.failNextPublish();
            default -> throw Refusal.notFound("action " + action);
        }
        return null;
    }

    @Override
    public Future<?> begin(String action, Params p) throws Exception {
        return HashBuffer.isolate(context.getUnits().values(), () -> switch (action) {
            case "publish" -> context.publishAsync();
            case "refresh" -> {
                backend.serve(p.at("newData"));
                yield context.refreshAsync();
            }
            default -> context.closeAsync();
        });
    }

    static Optional<Method> method(String name) {
        return Arrays.stream(Context.class.getMethods()).filter(method -> method.getName().equals(name)).findFirst();
    }

    /** Calls a method that releases before 1.6 lack, so that the wrapper still compiles against those. */
    private Object byName(String name, Object... arguments) throws ExecutionException, IllegalAccessException {
        try {
            return method(name).orElseThrow(() -> Refusal.unsupported("this release of the SDK has no " + name))
                    .invoke(context, arguments);
        } catch (InvocationTargetException e) {
            throw new ExecutionException(e.getCause());
        }
    }
}
