package protocol;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** A part of a request. Reading it as a Java type that cannot hold it is unsupported; what is left out is null. */
public record Params(JsonNode node) {
    public static final ObjectMapper JSON = new ObjectMapper().enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

    public Params at(String key) {
        return new Params(node.path(key));
    }

    public boolean has(String key) {
        return node.hasNonNull(key);
    }

    public String text(String key) {
        return at(key).text();
    }

    public String text() {
        return isNull() ? null : require(node.isTextual(), "a String").textValue();
    }

    /** A string, or a number as its decimal text. */
    public String unitId() {
        return node.isNumber() ? node.decimalValue().toPlainString() : text();
    }

    public int integer() {
        return require(node.isInt(), "an int").intValue();
    }

    public long number(String key, long fallback) {
        return has(key) ? at(key).require(node.get(key).isIntegralNumber(), "a long").longValue() : fallback;
    }

    public boolean flag(String key, boolean fallback) {
        return node.path(key).asBoolean(fallback);
    }

    /** Any JSON value, as Jackson reads it into an Object. */
    public Object value() {
        if (node.isObject()) {
            return map(Params::value);
        }
        if (node.isArray()) {
            return list(Params::value);
        }
        if (node.isBoolean()) {
            return node.booleanValue();
        }
        return node.isNumber() ? node.numberValue() : text();
    }

    public <T> Map<String, T> map(Function<Params, T> read) {
        if (isNull()) {
            return null;
        }
        Map<String, T> values = new LinkedHashMap<>();
        require(node.isObject(), "a Map").fieldNames().forEachRemaining(key -> values.put(key, read.apply(at(key))));
        return values;
    }

    public <T> List<T> list(Function<Params, T> read) {
        if (!node.isArray()) {
            throw Refusal.fault("malformed request: a list is missing");
        }
        List<T> values = new ArrayList<>(node.size());
        node.forEach(item -> values.add(read.apply(new Params(item))));
        return values;
    }

    public byte[] bytes() throws JsonProcessingException {
        return JSON.writeValueAsBytes(node);
    }

    private boolean isNull() {
        return node.isNull() || node.isMissingNode();
    }

    private JsonNode require(boolean fits, String type) {
        if (!fits) {
            throw Refusal.unsupported("the SDK takes " + type + " here, not " + (isNull() ? "null" : node));
        }
        return node;
    }
}
