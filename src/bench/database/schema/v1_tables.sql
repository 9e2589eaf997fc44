-- Format version 1: the benchmark database. One schema serves SQLite and MySQL or MariaDB, which
-- alone obey the comments that start with an exclamation mark. The five tables from
-- `benchmarked_app` on are those of ROCm's rocprofiler-sdk benchmark. The columns that tare adds to
-- them may all be left out of an INSERT. Times are UTC.
--   id: identifies the row
--   compiler_id, compiler_version, library_arch: what it was built with, and for
--   system_name, system_processor, system_version: as uname gives them

-- One row, which every writer locks.
CREATE TABLE IF NOT EXISTS benchmark_format (
    id INTEGER PRIMARY KEY,
    version INTEGER NOT NULL -- of the format
) /*! ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin */;

-- One call of tare bench. Only runs of one sitting were interleaved.
--   started_at, host, folder: when and where it was called
CREATE TABLE IF NOT EXISTS benchmark_sitting (
    id INTEGER PRIMARY KEY /*! AUTO_INCREMENT */,
    hash_id VARCHAR(64) NOT NULL UNIQUE, -- random
    started_at DATETIME(6) NOT NULL,
    host TEXT,
    machine TEXT, -- the model of CPU, and how many there are
    folder TEXT,
    tag TEXT, -- of --tag
    destination TEXT -- in the file of unsent runs: the database that they are meant for
) /*! ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin */;

-- One build of one command. The counts of events are those of its last counting run, and NULL where
-- it had none. tare adds the columns from `name` on.
--   command, launcher: arrays of words
--   hip_*_api, hsa_api, rccl_api, rocdecode_api, rocjpeg_api, scratch_memory: counts of ROCm's
--     events
--   kernel_dispatch, marker_api, memory_allocation, memory_copy, ompt, runtime_calls: counts of
--     events, as docs/devices.md lists them
--   name, folder: those that its job or --command-name gave it
--   samples, heap_calls, os_calls, context_switches: counts of what tare record saw
CREATE TABLE IF NOT EXISTS benchmarked_app (
    id INTEGER PRIMARY KEY /*! AUTO_INCREMENT */,
    hash_id VARCHAR(64) NOT NULL, -- of its launcher, command, variables and folder
    md5sum VARCHAR(64) NOT NULL, -- of its executable and libraries
    revision INTEGER DEFAULT 0, -- from 0, among the builds of its `hash_id`
    command JSON NOT NULL,
    compiler_id TEXT,
    compiler_version TEXT,
    library_arch TEXT,
    system_name TEXT,
    system_processor TEXT,
    system_version TEXT,
    threads INTEGER, -- how many it had
    hip_compiler_api BIGINT,
    hip_runtime_api BIGINT,
    hsa_api BIGINT,
    kernel_dispatch BIGINT,
    marker_api BIGINT,
    memory_allocation BIGINT,
    memory_copy BIGINT,
    ompt BIGINT,
    rccl_api BIGINT,
    rocdecode_api BIGINT,
    rocjpeg_api BIGINT,
    scratch_memory BIGINT,
    environment JSON DEFAULT ('{}'), -- the variables that its job sets
    -- tare's own
    name MEDIUMTEXT,
    launcher JSON,
    folder TEXT,
    samples BIGINT,
    heap_calls BIGINT,
    os_calls BIGINT,
    context_switches BIGINT,
    runtime_calls BIGINT,
    UNIQUE (hash_id, md5sum)
) /*! ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin */;

-- One build of tare.
--   version_*, soversion, git_revision: its version, that of libtare, and its commit
CREATE TABLE IF NOT EXISTS benchmarked_sdk (
    id INTEGER PRIMARY KEY /*! AUTO_INCREMENT */,
    hash_id VARCHAR(64) NOT NULL UNIQUE, -- of its binary and its agents
    version_major INTEGER NOT NULL,
    version_minor INTEGER NOT NULL,
    version_patch INTEGER NOT NULL,
    soversion INTEGER NOT NULL,
    compiler_id TEXT NOT NULL,
    compiler_version TEXT NOT NULL,
    git_revision TEXT NOT NULL,
    library_arch TEXT NOT NULL,
    system_name TEXT NOT NULL,
    system_processor TEXT NOT NULL,
    system_version TEXT NOT NULL
) /*! ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin */;

-- One mode with one set of options. tare adds the columns from `options_id` on.
--   benchmark_mode: 'baseline', 'disabled-sdk-contexts', 'sdk-callback-overhead',
--     'sdk-buffer-overhead' or 'tool-runtime-overhead'
--   kernel_rename, group_by_queue, *_trace, dispatch_counter_collection, pc_sampling_*: switches,
--     as docs/devices.md lists them, which are NULL for the baseline and for other tools
--   record_options, tool: the options of tare record, or the words of another profiler
CREATE TABLE IF NOT EXISTS benchmark_config (
    id INTEGER PRIMARY KEY /*! AUTO_INCREMENT */,
    hash_id VARCHAR(64) NOT NULL UNIQUE, -- of the mode, the options and the build of tare
    sdk_id INTEGER,
    label MEDIUMTEXT, -- for people
    benchmark_mode VARCHAR(32) NOT NULL CHECK (benchmark_mode IN (
        'baseline', 'disabled-sdk-contexts', 'sdk-callback-overhead', 'sdk-buffer-overhead',
        'tool-runtime-overhead'
    )),
    kernel_rename INTEGER,
    group_by_queue INTEGER,
    kernel_trace INTEGER,
    hsa_trace INTEGER,
    hip_runtime_trace INTEGER,
    hip_compiler_trace INTEGER,
    marker_trace INTEGER,
    memory_copy_trace INTEGER,
    memory_allocation_trace INTEGER,
    scratch_memory_trace INTEGER,
    dispatch_counter_collection INTEGER,
    rccl_trace INTEGER,
    rocdecode_trace INTEGER,
    rocjpeg_trace INTEGER,
    pc_sampling_host_trap INTEGER,
    pc_sampling_stocastic INTEGER,
    advanced_thread_trace INTEGER,
    pmc_counters JSON DEFAULT ('[]'), -- the events of -e
    -- tare's own
    options_id VARCHAR(64), -- as hash_id, but the same for every build of tare
    record_options JSON,
    tool JSON,
    FOREIGN KEY (sdk_id) REFERENCES benchmarked_sdk (id) ON UPDATE CASCADE
) /*! ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin */;

-- One run, with all the processes that it started. tare adds the columns from `sitting_id` on.
--   wall_time, cpu_time, user_time, system_time: in seconds
--   peak_rss, page_rss, virtual_memory: of the largest process, in MB: its highest and its last
--     resident size, and its address space
--   *_page_faults, *_context_switches: sums
CREATE TABLE IF NOT EXISTS benchmark_metrics (
    id INTEGER PRIMARY KEY /*! AUTO_INCREMENT */,
    app_id INTEGER NOT NULL,
    cfg_id INTEGER NOT NULL,
    sdk_id INTEGER, -- NULL for the baseline and for other tools
    executed_at DATETIME(6) NOT NULL, -- when it ran
    wall_time DOUBLE NOT NULL,
    cpu_time DOUBLE NOT NULL,
    cpu_util DOUBLE NOT NULL, -- CPU time over wall time, in percent
    peak_rss DOUBLE NOT NULL,
    page_rss DOUBLE NOT NULL,
    virtual_memory DOUBLE NOT NULL,
    major_page_faults BIGINT NOT NULL,
    minor_page_faults BIGINT NOT NULL,
    priority_context_switches BIGINT NOT NULL,
    voluntary_context_switches BIGINT NOT NULL,
    -- tare's own
    sitting_id INTEGER,
    run_number BIGINT, -- in its sitting
    round_number BIGINT, -- the runs of one round were made in turn
    user_time DOUBLE,
    system_time DOUBLE,
    exit_code INTEGER, -- of the command
    UNIQUE (app_id, cfg_id, sitting_id, run_number),
    FOREIGN KEY (app_id) REFERENCES benchmarked_app (id) ON UPDATE CASCADE,
    FOREIGN KEY (cfg_id) REFERENCES benchmark_config (id) ON UPDATE CASCADE,
    FOREIGN KEY (sdk_id) REFERENCES benchmarked_sdk (id) ON UPDATE CASCADE,
    FOREIGN KEY (sitting_id) REFERENCES benchmark_sitting (id) ON UPDATE CASCADE
) /*! ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin */;

-- One metric over all runs of an app and a config. A config has one sdk, so the key needs none.
--   metric_name, metric_unit: a column of `benchmark_metrics`, and its unit
--   count, sum, mean, min, max: of its values
CREATE TABLE IF NOT EXISTS benchmark_statistics (
    id INTEGER PRIMARY KEY /*! AUTO_INCREMENT */,
    app_id INTEGER NOT NULL,
    cfg_id INTEGER NOT NULL,
    sdk_id INTEGER,
    metric_name VARCHAR(64) NOT NULL,
    metric_unit VARCHAR(16) NOT NULL,
    count BIGINT NOT NULL,
    sum DOUBLE NOT NULL,
    mean DOUBLE NOT NULL,
    min DOUBLE NOT NULL,
    max DOUBLE NOT NULL,
    std_dev DOUBLE, -- with n - 1, so NULL for one run
    UNIQUE (app_id, cfg_id, metric_name),
    FOREIGN KEY (app_id) REFERENCES benchmarked_app (id) ON UPDATE CASCADE,
    FOREIGN KEY (cfg_id) REFERENCES benchmark_config (id) ON UPDATE CASCADE,
    FOREIGN KEY (sdk_id) REFERENCES benchmarked_sdk (id) ON UPDATE CASCADE
) /*! ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin */;

INSERT INTO benchmark_format (id, version)
SELECT 1, 1 FROM (SELECT COUNT(*) AS count FROM benchmark_format) AS known WHERE known.count = 0;
