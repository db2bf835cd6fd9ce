package wrapper;

import java.util.Collection;
import java.util.concurrent.Callable;
import protocol.Call;

/**
 * The SDK hashes ids in a buffer that each thread keeps. Some ids overflow it unless a longer one has grown it before,
 * so an id that would grow it is kept off the pooled threads, where it would change the answers of other contexts.
 */
final class HashBuffer {
    private static final int LONGEST_WITHOUT_GROWTH = 256;

    private HashBuffer() {}

    static <T> T isolate(Collection<String> ids, Callable<T> work) throws Exception {
        for (String id : ids) {
            if (id != null && id.length() > LONGEST_WITHOUT_GROWTH) {
                return Call.onNewThread(work);
            }
        }
        return work.call();
    }
}
