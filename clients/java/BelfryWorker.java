import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.logging.Logger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A worker for Belfry. Copy this file and give it your package: it needs Java 8 and only the standard library.
 *
 * <pre>{@code
 * new BelfryWorker(System.getenv("BELFRY_SERVER"), System.getenv("BELFRY_TOKEN"))
 *     .handler("greet", run -> {
 *         run.log("hello " + run.params.get("name"));
 *         return "done";
 *     })
 *     .run();
 * }</pre>
 *
 * <p>Each attempt has a thread, which is interrupted by a cancel, a timeout, a lost lease or a shutdown.
 */
public final class BelfryWorker {
    // These are in characters. Belfry keeps no more of a line, an error or a result.
    private static final int LINE_LIMIT = 16 << 10;
    private static final int ERROR_LIMIT = 60 << 10;
    private static final int RESULT_LIMIT = 1 << 20;
    // The bytes of lines in one call, which stays under the megabyte at which proxies often stop.
    private static final int BATCH = 400 << 10;
    // Each line counts as this many bytes more, so that a call of short ones stays under the 10,000 lines that Belfry takes.
    private static final int LINE_OVERHEAD = 32;
    // The bytes of lines that an attempt holds before logging waits.
    private static final int BACKLOG = 1 << 20;
    // If no node takes lines for this long, new ones are dropped and the handler goes on. All times are milliseconds.
    private static final long LOG_PATIENCE = 5_000;
    private static final long POLL_WAIT = 20_000;
    private static final long CALL_TIME = 10_000;
    private static final long HAND_OVER_TIME = 3_000;

    private static final Logger LOG = Logger.getLogger("belfry");

    /** Does a job's work. */
    @FunctionalInterface
    public interface Handler {
        /** Returns the result: null, a text, or lists, maps and numbers, which become JSON. A Future is waited for. */
        Object handle(Run run) throws Exception;
    }

    /** Throw it for a failure that a retry cannot mend. */
    public static final class Permanent extends RuntimeException {
        private static final long serialVersionUID = 1;

        public Permanent(String message) {
            super(message);
        }

        public Permanent(String message, Throwable cause) {
            super(message, cause);
        }
    }

    /** Throw it when there is nothing to do. */
    public static final class Skip extends RuntimeException {
        private static final long serialVersionUID = 1;

        public Skip(String reason) {
            super(reason);
        }
    }

    /** A call that failed. Its status is 0 unless a node answered, since a proxy's says nothing about this worker. */
    public static final class Refused extends IOException {
        private static final long serialVersionUID = 1;
        public final int status;

        Refused(int status, String message) {
            super(message);
            this.status = status;
        }
    }

    /** The level of a log line. */
    public enum Level { DEBUG, INFO, WARN, ERROR }

    /** One attempt, as its handler sees it. */
    public static final class Run {
        /** Each is a String, a Boolean, a Long, a BigDecimal, a List or a Map. */
        public final Map<String, Object> params;
        public final String executionId;
        /** It is the same in every attempt. */
        public final String idempotencyKey;
        public final int attempt;
        public final Instant scheduledAt;
        public final String item;
        public final int shard;
        public final int shards;
        /** It names the attempt's span, and is empty while tracing is off. */
        public final String traceparent;
        public final List<Map<String, Object>> upstream = new ArrayList<>();

        private final Output output;
        private volatile boolean stopped;

        Run(Map<String, Object> given, Output output) {
            params = Json.object(given.get("params"));
            executionId = (String) given.get("execution_id");
            idempotencyKey = (String) given.get("idempotency_key");
            attempt = ((Number) given.get("attempt")).intValue();
            scheduledAt = Instant.parse((String) given.get("scheduled_at"));
            item = (String) given.get("item");
            shard = ((Number) given.get("shard")).intValue();
            shards = ((Number) given.get("shards")).intValue();
            traceparent = (String) given.getOrDefault("traceparent", "");
            Json.array(given.get("upstream")).forEach(result -> upstream.add(Json.object(result)));
            this.output = output;
        }

        public void log(String text) {
            log(Level.INFO, text);
        }

        public void log(Level level, String text) {
            output.add(level, cut(String.valueOf(text), LINE_LIMIT));
        }

        /** Moves the execution's progress bar. */
        public void progress(long done, long total) {
            output.progress = Json.of("done", done, "total", total);
        }

        /** Reports whether the attempt is to stop. Unlike the thread's interrupt, this stays set. */
        public boolean isStopped() {
            return stopped;
        }
    }

    /** What a handler has said, until a node has stored it. */
    private static final class Output {
        volatile Map<String, Object> progress = Json.of();
        private final Semaphore hurry;
        private final Deque<Map<String, Object>> lines = new ArrayDeque<>();
        private long lastNumber;
        private long dropped;
        private int held;

        Output(Semaphore hurry) {
            this.hurry = hurry;
        }

        static int sizeOf(Object line) {
            return Json.write(line).getBytes(StandardCharsets.UTF_8).length + LINE_OVERHEAD;
        }

        synchronized void add(Level level, String text) {
            if (awaitAtMost(BACKLOG, dropped > 0 ? 0 : LOG_PATIENCE)) {
                ownUp();
                append(level, text);
            } else {
                dropped++;
            }
        }

        synchronized boolean fitsInOneCall(long wait) {
            ownUp();
            return awaitAtMost(BATCH, wait);
        }

        private boolean awaitAtMost(int bytes, long wait) {
            long until = now() + wait;
            try {
                for (long left = wait; held > bytes && left > 0; left = until - now()) {
                    wait(left);
                }
            } catch (InterruptedException stop) {
                Thread.currentThread().interrupt(); // It is meant for the handler.
            }
            return held <= bytes;
        }

        private void ownUp() {
            if (dropped > 0) {
                append(Level.WARN, "... [" + dropped + " lines dropped: no node took them in time]");
                dropped = 0;
            }
        }

        private void append(Level level, String text) {
            lastNumber++;
            lines.add(Json.of("number", lastNumber, "level", level.name(), "text", text));
            held += sizeOf(lines.getLast());
            if (held > BATCH) {
                hurry.release();
            }
        }

        /** Adds the progress and the oldest lines, which stay until they are stored. Returns the room that is left. */
        synchronized int report(Map<String, Object> into, int room) {
            List<Object> oldest = new ArrayList<>();
            int left = room;
            for (Map<String, Object> line : lines) {
                if (left <= 0) {
                    break;
                }
                oldest.add(line);
                left -= sizeOf(line);
            }
            into.putAll(progress);
            into.put("lines", oldest);
            return left;
        }

        synchronized void stored(int count) {
            for (int i = 0; i < count; i++) {
                held -= sizeOf(lines.remove());
            }
            notifyAll();
            if (count > 0 && !lines.isEmpty()) {
                hurry.release();
            }
        }
    }

    /** A run, from when it arrives until its finish has been answered. */
    private static final class Attempt {
        final String token;
        final String handler;
        final long timeout;
        final String workerId;
        final Run run;
        final long began = now();
        long renewed = began;
        volatile boolean lost;
        private Thread inHandler;

        Attempt(Map<String, Object> given, String workerId, Semaphore hurry) {
            token = (String) given.get("token");
            handler = (String) given.get("handler");
            timeout = ((Number) given.get("timeout_ms")).longValue();
            this.workerId = workerId;
            run = new Run(given, new Output(hurry));
        }

        /** Interrupts the handler only once, so that it can clear up in peace. */
        synchronized void stop() {
            boolean isNews = !run.stopped;
            run.stopped = true;
            if (isNews && inHandler != null) {
                inHandler.interrupt();
            }
        }

        void lose() {
            lost = true;
            stop();
        }

        private synchronized void setInHandler(Thread thread) {
            inHandler = thread;
            Thread.interrupted(); // An interrupt that was left over must not reach the sending of the ending.
        }

        /** A Future is work that has yet to succeed or fail. */
        private static Object awaited(Object result) throws Throwable {
            if (!(result instanceof Future)) {
                return result;
            }
            Future<?> future = (Future<?>) result;
            try {
                return future.get();
            } catch (ExecutionException failed) {
                throw failed.getCause() == null ? failed : failed.getCause();
            } finally {
                future.cancel(true); // It has not ended if the attempt was told to stop.
            }
        }

        Map<String, Object> call(Handler function) {
            Map<String, Object> ending = Json.of("status", "SUCCESS");
            setInHandler(Thread.currentThread());
            try {
                Object result = run.stopped ? null : awaited(function.handle(run));
                if (result != null) {
                    ending.put("result", cut(result instanceof String ? (String) result : Json.write(result), RESULT_LIMIT));
                }
            } catch (Skip skip) {
                ending = Json.of("status", "SKIPPED", "error", cut(String.valueOf(skip.getMessage()), ERROR_LIMIT));
            } catch (Throwable failure) { // Even an Error must end the attempt, and not only its thread.
                StringWriter trace = new StringWriter();
                failure.printStackTrace(new PrintWriter(trace));
                ending = Json.of("status", "FAILED", "error", cut(trace.toString(), ERROR_LIMIT), "permanent", failure instanceof Permanent);
            }
            setInHandler(null);
            if (run.stopped) { // One that gives up quietly looks just like one that finished.
                ending = Json.of("status", "CANCELLED");
            }
            ending.put("duration_ms", now() - began);
            return ending;
        }
    }

    private final List<String> servers = new ArrayList<>();
    private final String token;
    private final Map<String, Handler> handlers = new LinkedHashMap<>();
    private final List<Object> announced = new ArrayList<>();
    private final Map<String, Object> labels = new LinkedHashMap<>();
    private String name = "";
    private int concurrency = 4;
    private Duration grace = Duration.ofSeconds(25);
    private boolean stopWhenCutOff;

    private final List<Attempt> attempts = new CopyOnWriteArrayList<>();
    private final Semaphore hurry = new Semaphore(0);
    private final Semaphore slotFreed = new Semaphore(0);
    private final CountDownLatch stopping = new CountDownLatch(1);
    private final CountDownLatch stopped = new CountDownLatch(1);
    private volatile String id = "";
    private volatile long lease = CALL_TIME;
    private volatile long beatUntil = now();
    private volatile int turn;
    private volatile String lastTrouble = "";
    private volatile Long forbiddenSince;
    private volatile Refused fatal;
    private volatile HttpURLConnection poll;

    /** The server is the portal's address, or several with commas between. */
    public BelfryWorker(String server, String token) {
        for (String address : String.valueOf(server).trim().split("\\s*,\\s*")) {
            if (!address.matches("https?://\\S+")) {
                throw new IllegalArgumentException("the server must be the portal's address, such as https://belfry.example.com");
            }
            servers.add(address.replaceFirst("(/api/v1)?/*$", ""));
        }
        if (token == null || !token.trim().matches("[!-~]+")) {
            throw new IllegalArgumentException("a worker needs an API token");
        }
        this.token = token.trim();
    }

    /** Sets what pages call the worker. The default is the host's name. */
    public BelfryWorker name(String value) {
        name = value;
        return this;
    }

    /** Adds a label that jobs can ask for. */
    public BelfryWorker label(String key, String value) {
        labels.put(key, value);
        return this;
    }

    /** Sets how many handlers run at once. The default is 4. */
    public BelfryWorker concurrency(int value) {
        if (value < 1) {
            throw new IllegalArgumentException("the concurrency must be at least 1");
        }
        concurrency = value;
        return this;
    }

    /** Sets how long running work may finish at shutdown, before it is handed over. The default is 25 seconds. */
    public BelfryWorker grace(Duration value) {
        grace = value;
        return this;
    }

    /** Stops handlers while no node answers. By default they carry on, since that may be an outage of all nodes. */
    public BelfryWorker stopWhenCutOff() {
        stopWhenCutOff = true;
        return this;
    }

    /** Registers a handler that takes any params. */
    public BelfryWorker handler(String key, Handler function) {
        return handler(key, "", null, function);
    }

    /** Registers a handler. The JSON Schema of its params, which may be null, gives the job's form its fields. */
    public BelfryWorker handler(String key, String description, String schema, Handler function) {
        Map<String, Object> announcement = Json.of("key", key, "description", description);
        if (schema != null) {
            announcement.put("params_schema", Json.read(schema));
        }
        announced.add(announcement);
        handlers.put(key, function);
        return this;
    }

    /** Has run() finish or hand over what is running, and return. */
    public void stop() {
        stopping.countDown();
    }

    /** Works until stop() is called, or the JVM shuts down as at SIGTERM. Throws Refused if the worker is not let in. */
    public void run() throws Refused, InterruptedException {
        Runtime.getRuntime().addShutdownHook(thread(() -> {
            stop();
            stopped.await();
        }));
        try {
            thread(this::takeWork).start();
            thread(this::beat).start();
            stopping.await();
            if (poll != null) {
                poll.disconnect(); // A waiting poll would be given the very work that the worker hands over.
            }
            awaitIdle(fatal == null ? grace.toMillis() : 0);
        } finally {
            leave();
        }
        if (fatal != null) {
            throw fatal;
        }
    }

    private void leave() throws InterruptedException {
        stop();
        attempts.forEach(Attempt::stop);
        try {
            // With no goodbye the leases are left to lapse, since a job's lock must outlast a handler that is still running.
            if (awaitIdle(HAND_OVER_TIME) && !id.isEmpty()) {
                call("/" + id, null, 1_000);
            }
        } catch (Refused unheard) {
            LOG.fine("the nodes will notice by themselves that this worker has gone");
        } finally {
            stopped.countDown();
        }
    }

    private interface Task {
        void run() throws Refused, InterruptedException;
    }

    private Thread thread(Task task) {
        Thread thread = new Thread(() -> {
            try {
                task.run();
            } catch (Refused refused) {
                die(refused);
            } catch (InterruptedException | RuntimeException unexpected) {
                die((Refused) new Refused(0, "the worker failed: " + unexpected).initCause(unexpected));
            }
        }, "belfry-worker");
        thread.setDaemon(true);
        return thread;
    }

    private void die(Refused cause) {
        fatal = cause;
        attempts.forEach(Attempt::lose);
        stop();
    }

    private boolean isStopping() {
        return stopping.getCount() == 0;
    }

    private boolean awaitIdle(long wait) throws InterruptedException {
        long until = now() + wait;
        while (!attempts.isEmpty() && now() < until) {
            Thread.sleep(20);
        }
        return attempts.isEmpty();
    }

    private void register() throws Refused, InterruptedException {
        Map<String, Object> registration = Json.of(
            "name", name.isEmpty() ? hostName() : name, "labels", labels, "concurrency", concurrency, "handlers", announced);
        int refusals = 0;
        while (!isStopping()) {
            try {
                Map<String, Object> welcome = call("", registration, CALL_TIME);
                lease = milliseconds((String) welcome.get("lease"));
                id = (String) welcome.get("id");
                Json.array(welcome.get("warnings")).forEach(warning -> LOG.warning((String) warning));
                return;
            } catch (Refused refused) {
                refusals += refused.status / 100 == 4 && refused.status != 429 ? 1 : 0;
                if (refusals > servers.size()) {
                    throw refused;
                }
                pause();
            }
        }
    }

    private void takeWork() throws Refused, InterruptedException {
        register();
        while (!isStopping()) {
            slotFreed.drainPermits();
            int free = concurrency - attempts.size();
            if (free < 1) {
                slotFreed.acquire();
                continue;
            }
            try {
                Map<String, Object> answer = call("/" + id + "/poll", Json.of("wait", POLL_WAIT + "ms", "max", free), POLL_WAIT + CALL_TIME);
                if (!isStopping()) {
                    Json.array(answer.get("items")).forEach(given -> start(new Attempt(Json.object(given), id, hurry)));
                    continue;
                }
            } catch (Refused refused) {
                pause();
                if (refused.status == HttpURLConnection.HTTP_NOT_FOUND) {
                    register();
                }
            }
            // Heartbeats that do not name the attempts of that answer show the nodes that they never began.
            beatUntil = now() + lease;
        }
    }

    private void start(Attempt attempt) {
        attempts.add(attempt);
        thread(() -> {
            try {
                finish(attempt, attempt.call(handlers.get(attempt.handler)));
            } finally {
                attempts.remove(attempt);
                slotFreed.release();
            }
        }).start();
    }

    /** Sends an ending until a node has answered, however long the nodes are away. Heartbeats go on meanwhile. */
    private void finish(Attempt attempt, Map<String, Object> ending) throws InterruptedException {
        while (!attempt.lost && stopped.getCount() > 0) {
            if (!attempt.run.output.fitsInOneCall(1_000)) {
                continue;
            }
            Map<String, Object> body = Json.of("token", attempt.token);
            attempt.run.output.report(body, 2 * BATCH);
            body.putAll(ending);
            try {
                call("/" + attempt.workerId + "/finish", body, CALL_TIME);
                return;
            } catch (Refused refused) {
                if (refused.status == 400 || refused.status == 404 || refused.status == 409 || refused.status == 422) {
                    return;
                }
                if (refused.status == HttpURLConnection.HTTP_ENTITY_TOO_LARGE) {
                    ending.remove("result");
                    ending.putAll(Json.of("status", "FAILED", "permanent", true, "lines", Collections.emptyList(),
                        "error", "the result is larger than a proxy in front of Belfry accepts"));
                }
                pause();
            }
        }
    }

    /** Renews leases from a thread of its own, so that a handler may block for as long as it likes. */
    private void beat() throws InterruptedException {
        int room = BATCH;
        while (stopped.getCount() > 0) {
            hurry.tryAcquire(Math.min(lease / 5, 500), TimeUnit.MILLISECONDS);
            hurry.drainPermits();
            List<Attempt> current = new ArrayList<>(attempts);
            for (Attempt attempt : current) {
                if (attempt.timeout > 0 && now() - attempt.began > attempt.timeout) {
                    attempt.stop();
                }
                if (stopWhenCutOff && now() - attempt.renewed > lease / 2) {
                    attempt.lose();
                }
            }
            if (!current.isEmpty() || now() < beatUntil) {
                // If it is the lines that cannot be stored, every other heartbeat still renews the leases.
                room = beatOnce(current, room) || room == 0 ? BATCH : 0;
            }
        }
    }

    private boolean beatOnce(List<Attempt> current, int room) {
        String workerId = id;
        long sentAt = now();
        Collections.shuffle(current); // No attempt always comes last for the room.
        Map<Attempt, Map<String, Object>> reports = new LinkedHashMap<>();
        int left = room;
        for (Attempt attempt : current) {
            reports.put(attempt, Json.of("token", attempt.token));
            left = attempt.run.output.report(reports.get(attempt), left);
        }
        Map<String, Object> orders;
        try {
            orders = call("/" + workerId + "/heartbeat", Json.of("attempts", reports.values()), Math.max(lease / 4, 1_000));
        } catch (Refused refused) {
            if (refused.status == HttpURLConnection.HTTP_NOT_FOUND) {
                current.stream().filter(attempt -> attempt.workerId.equals(workerId)).forEach(Attempt::lose);
            }
            return false;
        }
        for (Attempt attempt : current) {
            attempt.renewed = sentAt;
            attempt.run.output.stored(Json.array(reports.get(attempt).get("lines")).size());
            if ("lost".equals(Json.object(orders.get("causes")).get(attempt.token))) {
                attempt.lose();
            } else if (Json.array(orders.get("cancel")).contains(attempt.token)) {
                attempt.stop();
            }
        }
        return true;
    }

    /** Makes one call, which is a DELETE if it has no body. After a failure the next goes to another server. */
    private Map<String, Object> call(String path, Map<String, Object> body, long timeout) throws Refused {
        int tried = turn;
        String url = servers.get(Math.floorMod(tried, servers.size())) + "/api/v1/workers" + path;
        Refused refused;
        try {
            Map<String, Object> answer = send(url, body, (int) timeout);
            lastTrouble = "";
            forbiddenSince = null;
            return answer;
        } catch (IOException | RuntimeException failure) {
            refused = failure instanceof Refused ? (Refused) failure : new Refused(0, failure.toString());
        }
        turn = tried + 1;
        if (!refused.getMessage().equals(lastTrouble) && !(isStopping() && path.endsWith("/poll"))) {
            lastTrouble = refused.getMessage();
            LOG.warning("calling " + url + " failed: " + refused.getMessage());
        }
        if (isShutOut(refused)) {
            die(refused);
        }
        throw refused;
    }

    /** One 403 may only be a read-only node's. Nothing else for most of a lease means that the token has lost its permission. */
    private boolean isShutOut(Refused refused) {
        if (refused.status != HttpURLConnection.HTTP_FORBIDDEN) {
            forbiddenSince = null;
            return refused.status == HttpURLConnection.HTTP_UNAUTHORIZED;
        }
        Long since = forbiddenSince;
        if (since == null) {
            forbiddenSince = now();
        }
        return since != null && now() - since > lease * 4 / 5;
    }

    private Map<String, Object> send(String url, Map<String, Object> body, int timeout) throws IOException {
        HttpURLConnection connection = (HttpURLConnection) URI.create(url).toURL().openConnection();
        if (url.endsWith("/poll")) {
            poll = connection;
        }
        connection.setRequestMethod(body == null ? "DELETE" : "POST");
        connection.setInstanceFollowRedirects(false); // Following one would turn the POST into a GET.
        connection.setConnectTimeout((int) Math.min(timeout, CALL_TIME));
        connection.setReadTimeout(timeout);
        connection.setRequestProperty("Authorization", "Bearer " + token);
        connection.setRequestProperty("Accept", "application/json");
        if (body != null) {
            connection.setRequestProperty("Content-Type", "application/json");
            connection.setDoOutput(true);
            try (OutputStream request = connection.getOutputStream()) {
                request.write(Json.write(body).getBytes(StandardCharsets.UTF_8));
            }
        }
        int status = connection.getResponseCode();
        String answer = readAll(status < 400 ? connection.getInputStream() : connection.getErrorStream());
        if (status / 100 == 2) {
            return status == HttpURLConnection.HTTP_NO_CONTENT ? Json.of() : Json.object(Json.read(answer));
        }
        if (String.valueOf(connection.getContentType()).startsWith("application/problem+json")) {
            throw new Refused(status, status + " " + Json.object(Json.read(answer)).get("detail"));
        }
        throw new Refused(status == HttpURLConnection.HTTP_ENTITY_TOO_LARGE ? status : 0, status + " " + connection.getResponseMessage());
    }

    private static String readAll(InputStream stream) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (InputStream source = stream) {
            byte[] buffer = new byte[8192];
            for (int count = 0; source != null && count >= 0; count = source.read(buffer)) {
                bytes.write(buffer, 0, count);
            }
        }
        return bytes.toString("UTF-8");
    }

    private static String hostName() {
        try {
            return InetAddress.getLocalHost().getHostName();
        } catch (UnknownHostException nameless) {
            return "worker";
        }
    }

    private static long milliseconds(String duration) {
        Map<String, Object> units = Json.of("ms", 1, "s", 1_000, "m", 60_000, "h", 3_600_000, "d", 86_400_000);
        double total = 0;
        for (Matcher part = Pattern.compile("([\\d.]+)(ms|[smhd])").matcher(duration); part.find();) {
            total += Double.parseDouble(part.group(1)) * (Integer) units.get(part.group(2));
        }
        return (long) total;
    }

    private static long now() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
    }

    /** Its length varies, so that a thousand workers do not come back at once. */
    private static void pause() throws InterruptedException {
        Thread.sleep(ThreadLocalRandom.current().nextLong(200, 600));
    }

    private static String cut(String text, int limit) {
        return text.substring(0, Math.min(text.length(), limit));
    }

    /** Reads and writes JSON, which the standard library does not. */
    private static final class Json {
        private static final Pattern WORD = Pattern.compile("true|false|null|-?\\d+(\\.\\d+)?([eE][-+]?\\d+)?");
        private static final String ESCAPES = "\"\\/bfnrt";
        private static final String ESCAPED = "\"\\/\b\f\n\r\t";

        private final String text;
        private int at;

        private Json(String text) {
            this.text = text;
        }

        static Map<String, Object> of(Object... keysAndValues) {
            Map<String, Object> object = new LinkedHashMap<>();
            for (int i = 0; i < keysAndValues.length; i += 2) {
                object.put((String) keysAndValues[i], keysAndValues[i + 1]);
            }
            return object;
        }

        /** It is empty for anything but an object. */
        @SuppressWarnings("unchecked") // Every map that is read has texts as its keys.
        static Map<String, Object> object(Object value) {
            return value instanceof Map ? (Map<String, Object>) value : of();
        }

        /** It is empty for anything but an array. */
        static List<?> array(Object value) {
            return value instanceof List ? (List<?>) value : Collections.emptyList();
        }

        static String write(Object value) {
            if (value instanceof Map) {
                StringJoiner members = new StringJoiner(",", "{", "}");
                ((Map<?, ?>) value).forEach((key, member) -> members.add(quote(String.valueOf(key)) + ":" + write(member)));
                return members.toString();
            }
            if (value != null && value.getClass().isArray()) {
                return write(IntStream.range(0, Array.getLength(value)).mapToObj(at -> Array.get(value, at)).collect(Collectors.toList()));
            }
            if (value instanceof Iterable) {
                StringJoiner items = new StringJoiner(",", "[", "]");
                ((Iterable<?>) value).forEach(item -> items.add(write(item)));
                return items.toString();
            }
            String plain = String.valueOf(value);
            boolean isWord = value == null || value instanceof Boolean || value instanceof Number && WORD.matcher(plain).matches();
            return isWord ? plain : quote(plain);
        }

        private static String quote(String plain) {
            StringBuilder quoted = new StringBuilder("\"");
            for (char c : plain.toCharArray()) {
                if (c < ' ') {
                    quoted.append(String.format("\\u%04x", (int) c));
                } else {
                    quoted.append(c == '"' || c == '\\' ? "\\" : "").append(c);
                }
            }
            return quoted.append('"').toString();
        }

        static Object read(String text) {
            Json reader = new Json(text);
            Object value = reader.value();
            reader.require(text.substring(reader.at).trim().isEmpty());
            return value;
        }

        private Object value() {
            if (skip('{')) {
                Map<String, Object> object = of();
                while (!skip('}')) {
                    require((object.isEmpty() || skip(',')) && skip('"'));
                    String key = string();
                    require(skip(':'));
                    object.put(key, value());
                }
                return object;
            }
            if (skip('[')) {
                List<Object> array = new ArrayList<>();
                while (!skip(']')) {
                    require(array.isEmpty() || skip(','));
                    array.add(value());
                }
                return array;
            }
            return skip('"') ? string() : word();
        }

        private Object word() {
            Matcher word = WORD.matcher(text).region(at, text.length());
            require(word.lookingAt());
            at = word.end();
            if (Character.isLetter(word.group().charAt(0))) {
                return word.group().equals("null") ? null : Boolean.valueOf(word.group());
            }
            BigDecimal number = new BigDecimal(word.group());
            boolean isLong = number.scale() == 0 && number.unscaledValue().bitLength() < Long.SIZE;
            return isLong ? (Object) number.longValue() : number;
        }

        private String string() {
            StringBuilder plain = new StringBuilder();
            for (char c = next(); c != '"'; c = next()) {
                plain.append(c == '\\' ? unescape(next()) : c);
            }
            return plain.toString();
        }

        private char unescape(char escape) {
            if (escape == 'u') {
                return (char) Integer.parseInt(new String(new char[] {next(), next(), next(), next()}), 16);
            }
            require(ESCAPES.indexOf(escape) >= 0);
            return ESCAPED.charAt(ESCAPES.indexOf(escape));
        }

        private char next() {
            require(at < text.length());
            return text.charAt(at++);
        }

        /** Passes over spaces, and then over a mark if that is next. */
        private boolean skip(char mark) {
            while (at < text.length() && text.charAt(at) <= ' ') {
                at++;
            }
            boolean isNext = at < text.length() && text.charAt(at) == mark;
            at += isNext ? 1 : 0;
            return isNext;
        }

        private void require(boolean holds) {
            if (!holds) {
                throw new IllegalArgumentException("this is not JSON, at character " + (at + 1));
            }
        }
    }
}
