import java.util.logging.Level;
import java.util.logging.Logger;

/**
 * Baseline benchmark of a two-node Quartz cluster (JDBC JobStore) on MariaDB or MySQL.
 *
 * <p>This process is the driver: it creates the schema, stores the jobs, starts two node JVMs
 * (this same class), and works out the result from the history table, to which every run adds
 * one row. Lateness is handler start minus nominal fire time; all processes share one clock.
 *
 * <p>It DROPS AND RECREATES the QRTZ_* tables and bench_history in the database it is given.
 */
public final class QuartzBench {
    private static final String USAGE = """
        --url URL       JDBC URL of a scratch database, with user and password (required)
        --mode MODE     steady:   N cron jobs fire every second (default)
                        burst:    N cron jobs are due at one instant
                        failover: as steady, plus one 30 s job whose node gets SIGKILL half way
        --n N[,N...]    number of jobs (100); a list reuses the warm JVMs, one JSON line each
        --duration S    seconds measured (20); burst: longest wait for the runs; failover: 50
        --profile P     default or tuned (default)
        --threads T     worker threads and batch size per node in the tuned profile (50)
        --warmup S      unmeasured seconds at saturation first, for the JIT (20; failover: 0)
        """;

    private QuartzBench() {}

    public static void main(String[] args) {
        // Keep stderr to warnings: Quartz and HikariCP log through SLF4J, c3p0 through the JDK.
        System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "warn");
        Logger.getLogger("").setLevel(Level.WARNING);
        try {
            Options o = Options.parse(args);
            if (o.node() != null) {
                Node.run(o);
            } else {
                new Driver(o, args).run();
            }
        } catch (IllegalArgumentException e) {
            System.err.print(e.getMessage() + "\n" + USAGE);
            System.exit(2);
        } catch (Exception e) {
            e.printStackTrace();
            System.exit(1);
        }
        System.exit(0); // Quartz's threads are not daemons
    }
}
