package wrapper;

import com.absmartly.sdk.internal.Buffers;
import com.absmartly.sdk.internal.hashing.Hashing;
import com.absmartly.sdk.internal.hashing.Murmur3_32;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.stream.IntStream;
import protocol.Params;
import protocol.Refusal;

/** The SDK's helpers. It has base64 only fused with MD5, and none that test a value's type. */
final class Diagnostics {
    private Diagnostics() {}

    static Object run(String operation, Params p) throws Exception {
        return switch (operation) {
            case "hashUnit" -> hashUnit(p.at("value").unitId());
            case "utf8Bytes" -> utf8Bytes(p.text("value"));
            case "murmur3" -> Integer.toUnsignedLong(
                    Murmur3_32.digest(p.text("value").getBytes(StandardCharsets.UTF_8), (int) p.number("seed", 0)));
            default -> throw Refusal.unsupported("the SDK has no helper for " + operation);
        };
    }

    private static String hashUnit(String id) throws Exception {
        byte[] hash = HashBuffer.isolate(Collections.singleton(id), () -> Hashing.hashUnit(id));
        return new String(hash, StandardCharsets.US_ASCII);
    }

    private static int[] utf8Bytes(String text) {
        byte[] buffer = new byte[3 * text.length()];
        int length = Buffers.encodeUTF8(buffer, 0, text);
        return IntStream.range(0, length).map(index -> Byte.toUnsignedInt(buffer[index])).toArray();
    }
}
