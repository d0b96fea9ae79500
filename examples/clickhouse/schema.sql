-- For `uncork export --format jsonl`. Run it on every server of the cluster named `profiles`.

CREATE TABLE IF NOT EXISTS samples_local
(
    host String,
    time UInt64, -- microseconds since 1970
    pid Int32,
    tid Int32,
    thread String,
    cpu Int32,
    event String,
    region String,
    state String, -- running, sleeping or preempted
    weight UInt64,
    period UInt64,
    stack Array(String), -- outermost first
    labels Array(String) -- each is KEY=VALUE
)
ENGINE = MergeTree
PARTITION BY toDate(toDateTime(intDiv(time, 1000000)))
ORDER BY (event, host, time);

CREATE TABLE IF NOT EXISTS samples AS samples_local
ENGINE = Distributed(profiles, default, samples_local, cityHash64(host));
