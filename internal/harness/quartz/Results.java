import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;

/** Turns the runs of a trial into its figures. */
final class Results {
    private static final long LATE_MS = 1000;

    record Run(String job, String node, long scheduled, long started) {}

    /** CPU milliseconds used so far; {@code db} is NaN if the server's process is not visible. */
    record Cpu(double nodes, double db) {}

    private Results() {}

    /**
     * Adds counts and lateness for runs given in start order. A fire is one (job, nominal time);
     * its first run gives its lateness and any other is a duplicate. "missed" means not started
     * when the measurement ended: an overloaded Quartz queues such fires rather than drops them.
     */
    static void summarize(List<Run> runs, long expected, Map<String, Object> out) {
        Set<String> fires = new HashSet<>();
        List<Long> lateness = new ArrayList<>();
        for (Run r : runs) {
            if (fires.add(r.job + "@" + r.scheduled)) {
                lateness.add(r.started - r.scheduled);
            }
        }
        lateness.sort(null);
        Long p99 = percentile(lateness, 0.99);
        out.put("expected", expected);
        out.put("completed", fires.size());
        out.put("missed", expected - fires.size());
        out.put("duplicates", runs.size() - fires.size());
        out.put("late_over_1s", lateness.stream().filter(ms -> ms >= LATE_MS).count());
        out.put("p50_ms", percentile(lateness, 0.50));
        out.put("p99_ms", p99);
        out.put("max_ms", percentile(lateness, 1));
        out.put("on_time", fires.size() == expected && p99 != null && p99 < LATE_MS);
    }

    static void cpuPerRun(Cpu before, Cpu after, long runs, Map<String, Object> out) {
        out.put("node_cpu_ms_per_run", (after.nodes - before.nodes) / runs);
        out.put("db_cpu_ms_per_run", (after.db - before.db) / runs);
    }

    /** Nearest-rank percentile, or null when there are no values. */
    private static Long percentile(List<Long> sorted, double q) {
        return sorted.isEmpty() ? null : sorted.get((int) Math.ceil(q * sorted.size()) - 1);
    }

    /** Flat JSON; no value here needs escaping. */
    static String json(Map<String, Object> fields) {
        StringJoiner line = new StringJoiner(",", "{", "}");
        fields.forEach((key, value) -> {
            if (value instanceof String s) {
                value = '"' + s + '"';
            } else if (value instanceof Double d) {
                value = Double.isFinite(d) ? (Object) (Math.round(d * 100) / 100.0) : null;
            }
            line.add('"' + key + "\":" + value);
        });
        return line.toString();
    }
}
