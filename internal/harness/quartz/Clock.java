/** The time in Unix milliseconds, which the driver and the nodes share. */
final class Clock {
    private Clock() {}

    static long now() {
        return System.currentTimeMillis();
    }

    static void sleepUntil(long epochMs) {
        try {
            Thread.sleep(Math.max(0, epochMs - now()));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }
}
