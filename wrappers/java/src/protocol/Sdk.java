package protocol;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.Future;

/** What the server needs from the half of the wrapper that calls the SDK. */
public interface Sdk {
    String name();

    /** The version that was loaded, or null. */
    String version();

    List<String> capabilities();

    Context create(Session session, Params params) throws IOException;

    Object diagnostic(String operation, Params params) throws Exception;

    /** Parses the data of an /assign request. */
    Assigner assigner(Params params) throws IOException;

    /** One of the SDK's contexts. */
    interface Context {
        /** Runs a synchronous action. */
        Object act(String action, Params params) throws Exception;

        /** Starts publish, refresh or finalize. */
        Future<?> begin(String action, Params params) throws Exception;
    }

    /** Peeks the experiments of an /assign request for one unit. */
    interface Assigner {
        int[] peek(String uid) throws Exception;
    }
}
