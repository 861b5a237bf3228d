import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The command line. {@code node} is internal: the driver sets it on the JVMs it starts. */
record Options(String url, String mode, List<Integer> counts, int duration,
        boolean tuned, int threads, int warmup, String node) {
    static Options parse(String[] args) {
        require(args.length % 2 == 0, "every flag takes one value");
        Map<String, String> f = new HashMap<>();
        for (int i = 0; i < args.length; i += 2) {
            require(args[i].matches("--(url|mode|n|duration|profile|threads|warmup|node)"),
                    "unknown flag " + args[i]);
            f.put(args[i].substring(2), args[i + 1]);
        }
        String mode = f.getOrDefault("mode", "steady");
        String profile = f.getOrDefault("profile", "default");
        boolean failover = mode.equals("failover");
        List<Integer> counts = new ArrayList<>();
        for (String n : f.getOrDefault("n", "100").split(",")) {
            counts.add(Integer.parseInt(n));
        }
        require(f.containsKey("url"), "--url is required");
        require(mode.matches("steady|burst|failover"), "bad --mode");
        require(profile.matches("default|tuned"), "bad --profile");
        require(counts.stream().allMatch(n -> n > 0), "--n must be positive");
        require(!failover || counts.size() == 1, "failover takes a single --n");
        return new Options(f.get("url"), mode, counts,
                Integer.parseInt(f.getOrDefault("duration", failover ? "50" : "20")),
                profile.equals("tuned"), Integer.parseInt(f.getOrDefault("threads", "50")),
                Integer.parseInt(f.getOrDefault("warmup", failover ? "0" : "20")),
                f.get("node"));
    }

    private static void require(boolean ok, String message) {
        if (!ok) {
            throw new IllegalArgumentException(message);
        }
    }

    /** Ten is the thread count in the quartz.properties that Quartz ships. */
    int workerThreads() {
        return tuned ? threads : 10;
    }

    /** The tuned profile has the server parse each statement only once per connection. */
    String poolUrl() {
        return tuned ? url + (url.contains("?") ? "&" : "?") + "useServerPrepStmts=true" : url;
    }
}
