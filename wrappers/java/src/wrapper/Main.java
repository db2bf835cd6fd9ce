package wrapper;

import java.io.IOException;
import java.io.OutputStream;
import protocol.Server;

/** The wrapper of ABsmartly's Java SDK. */
public final class Main {
    private Main() {}

    public static void main(String[] args) throws IOException {
        SdkLog.install();
        HttpClients.prepare();
        System.out.println(Server.start(new JavaSdk()));
        if (!"1".equals(System.getenv("IGNORE_STDIN"))) {
            System.in.transferTo(OutputStream.nullOutputStream());
            Runtime.getRuntime().halt(0);
        }
    }
}
