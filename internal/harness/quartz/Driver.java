import static org.quartz.CronScheduleBuilder.cronSchedule;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Date;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TimeZone;
import java.util.concurrent.ThreadLocalRandom;
import org.quartz.JobBuilder;
import org.quartz.JobDetail;
import org.quartz.Scheduler;
import org.quartz.SchedulerException;
import org.quartz.Trigger;
import org.quartz.TriggerBuilder;

/** Stores the jobs, starts the nodes, and reads from the history table what became of each due time. */
final class Driver {
    private static final int NODES = 2;
    private static final long GRACE_MS = 3000; // wait for stragglers after a steady window
    private static final String EVERY_SECOND = "* * * * * ?";
    private static final String DDL = "/org/quartz/impl/jdbcjobstore/tables_mysql_innodb.sql";

    /** Rows of about 250 bytes, with a primary key and three secondary indexes. */
    private static final String HISTORY_DDL = """
        CREATE TABLE bench_history (
          id BIGINT AUTO_INCREMENT PRIMARY KEY,
          job VARCHAR(64) NOT NULL, node VARCHAR(32) NOT NULL,
          scheduled_ms BIGINT NOT NULL, started_ms BIGINT NOT NULL, finished_ms BIGINT NOT NULL,
          status VARCHAR(16) NOT NULL, detail VARCHAR(255) NOT NULL,
          KEY (job, scheduled_ms), KEY (status, started_ms), KEY (started_ms)
        ) ENGINE=InnoDB""";

    private final Options o;
    private final String[] args;
    private final Map<String, Process> nodes = new LinkedHashMap<>();
    private Connection db;
    private Scheduler store; // never started: only used to store jobs

    Driver(Options o, String[] args) {
        this.o = o;
        this.args = args;
    }

    void run() throws Exception {
        db = DriverManager.getConnection(o.url());
        createSchema();
        store = Node.newScheduler(o, "driver");
        try {
            for (int i = 0; i < NODES; i++) {
                spawn("node" + i);
            }
            tellNodes("standby"); // returns once both JVMs are up
            if (o.warmup() > 0) {
                long t0 = load(1000, false);
                tellNodes("start");
                Clock.sleepUntil(t0 + o.warmup() * 1000L);
            }
            for (int n : o.counts()) {
                reset();
                Map<String, Object> out = new LinkedHashMap<>();
                out.put("scheduler", "quartz " + store.getMetaData().getVersion());
                out.put("mode", o.mode());
                out.put("profile", o.tuned() ? "tuned" : "default");
                out.put("threads", o.workerThreads());
                out.put("n", n);
                switch (o.mode()) {
                    case "steady" -> steady(n, out);
                    case "burst" -> burst(n, out);
                    default -> failover(n, out);
                }
                System.out.println(Results.json(out));
            }
        } finally {
            nodes.values().forEach(Process::destroyForcibly);
        }
    }

    /** The jobs keep firing after the window, so its last second is like any other. */
    private void steady(int n, Map<String, Object> out) throws Exception {
        long t0 = load(n, false);
        long end = t0 + o.duration() * 1000L;
        tellNodes("start");
        Clock.sleepUntil(t0);
        Results.Cpu before = cpu();
        Clock.sleepUntil(end);
        Results.Cpu after = cpu();
        Clock.sleepUntil(end + GRACE_MS);
        long started = runs("started_ms < " + end).size();
        Results.summarize(runs("scheduled_ms < " + end), (long) n * o.duration(), out);
        out.put("runs_per_s", started / o.duration());
        Results.cpuPerRun(before, after, started, out);
    }

    private void burst(int n, Map<String, Object> out) throws Exception {
        long t0 = load(n, true);
        tellNodes("start");
        Clock.sleepUntil(t0);
        Results.Cpu before = cpu();
        while (Clock.now() < t0 + o.duration() * 1000L
                && Long.parseLong(scalar("SELECT COUNT(*) FROM bench_history")) < n) {
            Clock.sleepUntil(Clock.now() + 500);
        }
        Results.Cpu after = cpu();
        Clock.sleepUntil(Clock.now() + 500); // lets a duplicate show up
        // Misfire handling rewrites the scheduled time, so measure from the true one.
        List<Results.Run> runs = runs("TRUE").stream()
                .map(r -> new Results.Run(r.job(), r.node(), t0, r.started())).toList();
        Results.summarize(runs, n, out);
        Results.cpuPerRun(before, after, runs.size(), out);
    }

    private void failover(int n, Map<String, Object> out) throws Exception {
        // Detection time depends on the phase between the nodes' 7.5 s check-ins, and on
        // where the kill falls among them, so both are random: run several trials.
        ThreadLocalRandom random = ThreadLocalRandom.current();
        for (Process node : nodes.values()) {
            tell(node, "start");
            Clock.sleepUntil(Clock.now() + random.nextLong(7500));
        }
        tellNodes("standby"); // check-ins go on in standby
        long t0 = load(n, false);
        long end = t0 + o.duration() * 1000L;
        store.scheduleJob(
                JobBuilder.newJob(Node.RecordingJob.class).withIdentity(Node.LONG_JOB)
                        .requestRecovery().build(),
                TriggerBuilder.newTrigger().startAt(new Date(t0)).build());
        tellNodes("start");

        String isLong = "job = '" + Node.LONG_JOB + "'";
        Clock.sleepUntil(t0 + Node.LONG_JOB_MS / 2 + random.nextLong(1000));
        nodes.get(runs(isLong).get(0).node()).destroyForcibly(); // SIGKILL
        long killed = Clock.now();
        Clock.sleepUntil(end + GRACE_MS);

        Results.summarize(runs("NOT " + isLong + " AND scheduled_ms < " + end),
                (long) n * o.duration(), out);
        List<Results.Run> attempts = runs(isLong);
        out.put("long_job_attempts", attempts.size());
        out.put("rerun_after_kill_ms",
                attempts.size() > 1 ? attempts.get(1).started() - killed : null);
    }

    /** Quartz's own DDL, read from its jar, and the history table. */
    private void createSchema() throws IOException, SQLException {
        try (InputStream in = Scheduler.class.getResourceAsStream(DDL)) {
            String script = new String(in.readAllBytes(), StandardCharsets.UTF_8);
            for (String statement : script.replaceAll("(?m)^#.*$", "").split(";")) {
                if (!statement.isBlank()) {
                    sql(statement);
                }
            }
        }
        if (o.tuned()) {
            // Matches the ORDER BY of the acquire query, which otherwise sorts all triggers.
            sql("CREATE INDEX IDX_BENCH_ACQUIRE ON QRTZ_TRIGGERS"
                    + " (SCHED_NAME, TRIGGER_STATE, NEXT_FIRE_TIME, PRIORITY DESC)");
        }
        sql("DROP TABLE IF EXISTS bench_history");
        sql(HISTORY_DDL);
    }

    /** Stores n jobs, firing every second or once a day, and returns their first fire time. */
    private long load(int n, boolean daily) throws SchedulerException, SQLException {
        long t0 = (Clock.now() + 3000 + 2L * n) / 1000 * 1000; // leaves time to store them
        ZonedDateTime at = Instant.ofEpochMilli(t0).atZone(ZoneOffset.UTC);
        String cron = daily
                ? at.getSecond() + " " + at.getMinute() + " " + at.getHour() + " * * ?"
                : EVERY_SECOND;
        Map<JobDetail, Set<? extends Trigger>> jobs = new HashMap<>();
        for (int i = 0; i < n; i++) {
            String name = "job-" + i;
            jobs.put(JobBuilder.newJob(Node.RecordingJob.class).withIdentity(name).build(),
                    Set.of(TriggerBuilder.newTrigger().withIdentity(name).startAt(new Date(t0))
                            .withSchedule(cronSchedule(cron)
                                    .inTimeZone(TimeZone.getTimeZone("UTC")))
                            .build()));
        }
        store.scheduleJobs(jobs, true);
        sql("ANALYZE TABLE QRTZ_TRIGGERS"); // fresh statistics give repeatable query plans
        if (Clock.now() > t0 - 300) {
            throw new IllegalStateException("storing the jobs ran into their first fire time");
        }
        return t0;
    }

    /** Brings the cluster to rest and removes all jobs and history. */
    private void reset() throws IOException, SchedulerException, SQLException {
        tellNodes("standby");
        Clock.sleepUntil(Clock.now() + 1500); // a batch already acquired may still fire
        tellNodes("standby");
        store.clear();
        sql("TRUNCATE bench_history");
    }

    private void spawn(String name) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx1g", "-cp", System.getProperty("java.class.path"),
                QuartzBench.class.getName(), "--node", name));
        command.addAll(List.of(args));
        nodes.put(name, new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT).start());
    }

    private void tellNodes(String command) throws IOException {
        for (Process node : nodes.values()) {
            tell(node, command);
        }
    }

    private static void tell(Process node, String command) throws IOException {
        node.outputWriter().append(command).append('\n').flush();
        BufferedReader reply = node.inputReader();
        if (!"ok".equals(reply.readLine())) {
            throw new IOException("a node failed to obey '" + command + "'");
        }
    }

    private Results.Cpu cpu() throws SQLException {
        double server;
        try { // meaningful only when the server runs on this machine
            String pid = Files.readString(Path.of(scalar("SELECT @@pid_file"))).trim();
            server = ProcessHandle.of(Long.parseLong(pid)).map(Driver::cpuMs).orElse(Double.NaN);
        } catch (IOException e) {
            server = Double.NaN;
        }
        return new Results.Cpu(nodes.values().stream().mapToDouble(p -> cpuMs(p.toHandle())).sum(), server);
    }

    private static double cpuMs(ProcessHandle p) {
        return p.info().totalCpuDuration().map(Duration::toMillis).map(Long::doubleValue)
                .orElse(Double.NaN);
    }

    private List<Results.Run> runs(String where) throws SQLException {
        List<Results.Run> runs = new ArrayList<>();
        try (Statement s = db.createStatement(); ResultSet r = s.executeQuery(
                "SELECT job, node, scheduled_ms, started_ms FROM bench_history WHERE " + where
                        + " ORDER BY started_ms")) {
            while (r.next()) {
                runs.add(new Results.Run(r.getString(1), r.getString(2), r.getLong(3), r.getLong(4)));
            }
        }
        return runs;
    }

    private String scalar(String query) throws SQLException {
        try (Statement s = db.createStatement(); ResultSet r = s.executeQuery(query)) {
            r.next();
            return r.getString(1);
        }
    }

    private void sql(String statement) throws SQLException {
        try (Statement s = db.createStatement()) {
            s.execute(statement);
        }
    }
}
