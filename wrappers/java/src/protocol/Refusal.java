package protocol;

/** An error of the wrapper's. Anything else that a call throws is the SDK's. */
public final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1;

    final int status;

    private Refusal(int status, String message) {
        super(message, null, false, false);
        this.status = status;
    }

    /** The SDK's API cannot express the call. */
    public static Refusal unsupported(String message) {
        return new Refusal(501, message);
    }

    /** The request is malformed, or the wrapper itself failed. */
    public static Refusal fault(String message) {
        return new Refusal(500, message);
    }

    public static Refusal notFound(String what) {
        return new Refusal(404, "no such " + what);
    }

    static Refusal hung() {
        return new Refusal(504, "the SDK call did not finish in time");
    }
}
