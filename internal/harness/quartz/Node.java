import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.Scanner;
import org.quartz.Job;
import org.quartz.JobExecutionContext;
import org.quartz.JobExecutionException;
import org.quartz.Scheduler;
import org.quartz.SchedulerException;
import org.quartz.impl.StdSchedulerFactory;

/** One member of the cluster, in a JVM of its own. */
final class Node {
    static final String LONG_JOB = "long";
    static final long LONG_JOB_MS = 30_000;

    private Node() {}

    /** Builds a scheduler. The default profile sets only what clustering needs. */
    static Scheduler newScheduler(Options o, String id) throws SchedulerException {
        Map<String, Object> c = new HashMap<>();
        c.put("scheduler.instanceName", "bench");
        c.put("scheduler.instanceId", id);
        c.put("scheduler.skipUpdateCheck", true);
        c.put("threadPool.threadCount", o.workerThreads());
        c.put("jobStore.class", "org.quartz.impl.jdbcjobstore.JobStoreTX");
        c.put("jobStore.isClustered", true);
        c.put("jobStore.dataSource", "db");
        c.put("dataSource.db.driver", "org.mariadb.jdbc.Driver");
        c.put("dataSource.db.URL", o.poolUrl());
        if (o.tuned()) {
            // The fire-ahead window stays 0: starting jobs early would flatter the lateness.
            c.put("scheduler.batchTriggerAcquisitionMaxCount", o.threads());
            c.put("scheduler.idleWaitTime", 5000);
            c.put("jobStore.acquireTriggersWithinLock", true);
            c.put("dataSource.db.provider", "hikaricp");
            c.put("dataSource.db.maxConnections", o.threads() + 3);
        }
        Properties p = new Properties();
        c.forEach((k, v) -> p.setProperty("org.quartz." + k, v.toString()));
        return new StdSchedulerFactory(p).getScheduler();
    }

    /** Obeys "start" and "standby" lines on stdin, and exits when the driver goes away. */
    static void run(Options o) throws SchedulerException {
        RecordingJob.node = o.node();
        RecordingJob.pool = new HikariDataSource();
        RecordingJob.pool.setJdbcUrl(o.poolUrl());
        RecordingJob.pool.setMaximumPoolSize(o.workerThreads());
        Scheduler scheduler = newScheduler(o, o.node());
        Scanner commands = new Scanner(System.in);
        while (commands.hasNextLine()) {
            if (commands.nextLine().equals("start")) {
                scheduler.start();
            } else {
                scheduler.standby();
                while (!scheduler.getCurrentlyExecutingJobs().isEmpty()) {
                    Clock.sleepUntil(Clock.now() + 50);
                }
            }
            System.out.println("ok");
        }
    }

    /** Commits one history row and does nothing else, except that the long job then sleeps. */
    public static final class RecordingJob implements Job {
        private static final String DETAIL = "x".repeat(180);
        private static HikariDataSource pool;
        private static String node;

        @Override
        public void execute(JobExecutionContext ctx) throws JobExecutionException {
            long started = Clock.now();
            String job = ctx.getJobDetail().getKey().getName();
            try (Connection c = pool.getConnection();
                    PreparedStatement s = c.prepareStatement(
                            "INSERT INTO bench_history VALUES (NULL,?,?,?,?,?,'succeeded',?)")) {
                s.setString(1, job);
                s.setString(2, node);
                s.setLong(3, ctx.getScheduledFireTime().getTime());
                s.setLong(4, started);
                s.setLong(5, Clock.now());
                s.setString(6, DETAIL);
                s.executeUpdate();
            } catch (SQLException e) {
                throw new JobExecutionException(e);
            }
            if (job.equals(LONG_JOB)) {
                Clock.sleepUntil(started + LONG_JOB_MS);
            }
        }
    }
}
