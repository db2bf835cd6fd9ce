package wrapper;

import java.util.logging.Handler;
import java.util.logging.LogManager;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import protocol.Call;

/** Takes what the SDK writes to SLF4J. Its libraries' logs are dropped. */
final class SdkLog extends Handler {
    /** Kept here, since the log manager forgets a logger that nothing holds. */
    private static final Logger PACKAGE = Logger.getLogger("com.absmartly");

    static void install() {
        LogManager.getLogManager().reset();
        PACKAGE.addHandler(new SdkLog());
    }

    @Override
    public void publish(LogRecord line) {
        String text = line.getMessage() + (line.getThrown() == null ? "" : line.getThrown());
        Call.currentSession().ifPresent(session -> session.logLine(text));
    }

    @Override
    public void flush() {
        // Nothing is buffered.
    }

    @Override
    public void close() {
        // Nothing is held.
    }
}
